"""Generates the support tickets that the notebook and the tests use. None of them is real."""

import random

import pandas as pd

PROBLEMS = {
    "delivery": ["my parcel has not arrived", "the courier left my box at the wrong door", "tracking says delivered but nothing came"],
    "password": ["I cannot sign in", "the reset link for my password has expired", "my account is locked after the login code failed"],
    "refund": ["I was charged twice", "please refund my money", "the refund has not reached my card"],
    "damage": ["the vase arrived broken", "the screen is cracked", "the lid is dented and scratched"],
}
VAGUE = ["something is wrong with my order", "this is still not sorted out"]
OPENINGS = ["Hello,", "Hi team,", "Good morning,", "Dear support,", "Hey,", "Sorry to bother you, but", "Once again,"]
DETAILS = ["since Monday", "this morning", "for the second time", "after the weekend", "as I said before", "and I am leaving soon", "today"]
CLOSINGS = ["Thanks.", "Please help.", "What now?", "Write to ana.lima@example.com.", "It is urgent.", "Kind regards.", "Any news?"]


def tickets(rows: int, seed: int = 1) -> pd.DataFrame:
    """Returns `body`, `channel` and `topic`, on an index of ticket ids. One ticket in twelve is too vague to tell."""
    draw = random.Random(seed)
    records = []
    for _ in range(rows):
        topic = draw.choice(list(PROBLEMS))
        problem = draw.choice(VAGUE if draw.random() < 1 / 12 else PROBLEMS[topic])
        body = f"{draw.choice(OPENINGS)} {problem} {draw.choice(DETAILS)}. {draw.choice(CLOSINGS)}"
        records.append({"body": body, "channel": draw.choice(["chat", "email"]), "topic": topic})
    return pd.DataFrame(records, index=pd.Index([f"T{seed}-{i}" for i in range(rows)], name="ticket"))

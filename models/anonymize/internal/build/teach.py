"""Writes public running text as JSON Lines, with the people that spaCy's models find in it.

Usage: teach.py SOURCES > taught.jsonl
"""

import json
import random
import re
import sys
from pathlib import Path

import spacy

SOURCES = Path(sys.argv[1])
CORPORA = SOURCES / "lib/nltk_data/corpora"
PARLIAMENT = {"de": "german", "es": "spanish", "fr": "french", "it": "italian", "pt": "portuguese", "nl": "dutch"}
TEACHERS = {"en": "en_core_web_lg", "de": "de_core_news_lg"}


def untokenize(text):
    text = re.sub(r" (n't|'(s|m|re|ve|ll|d)\b|[,.;:!?%)])", r"\1", text)
    return re.sub(r"(?<=[($]) |(?<=\b[ldjcnsL]') ", "", text)


def sentences(language):
    if language == "en":
        for path in sorted(CORPORA.glob("masc_tagged/*/*.txt")):
            for line in path.read_text(errors="ignore").splitlines():
                yield " ".join(token.rpartition("_")[0] for token in line.split())
    else:
        for path in sorted(CORPORA.glob(f"europarl_raw/{PARLIAMENT[language]}/*")):
            yield from path.read_text(errors="ignore").splitlines()


for language in ["en", *PARLIAMENT]:
    name = TEACHERS.get(language, "xx_ent_wiki_sm")
    teacher = spacy.load(next(SOURCES.glob(f"{name}/{name}-*")), enable=["ner"])
    texts = sorted({untokenize(text.strip()) for text in sentences(language) if 8 < len(text) < 260})
    random.Random(1).shuffle(texts)
    for doc in teacher.pipe(texts[: {"en": None, "de": 12000}.get(language, 5000)], batch_size=200):
        people = [[e.start_char, e.end_char] for e in doc.ents if e.label_ in ("PER", "PERSON")]
        print(json.dumps({"language": language, "text": doc.text, "people": people}, ensure_ascii=False))

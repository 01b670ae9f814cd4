import copy
import gc
import logging
import multiprocessing
import os
import signal
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pandas as pd
import pytest

import sluice


def pid_of(model: sluice.Classifier) -> int:
    return model._model._process._child.pid


def test_one_process_serves_a_model_until_it_is_collected(routing: sluice.Classifier, new: pd.DataFrame) -> None:
    model = copy.deepcopy(routing)
    expected = model.predict(new).tolist()
    first = pid_of(model)
    model.decide(new.head(1))
    model.predict_proba(new)
    assert pid_of(model) == first

    os.kill(first, signal.SIGKILL)
    assert model.predict(new).tolist() == expected
    second = pid_of(model)
    del model
    gc.collect()
    with pytest.raises(ProcessLookupError):
        os.kill(second, 0)


def test_threads_share_a_model(routing: sluice.Classifier, new: pd.DataFrame) -> None:
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda i: routing.predict(new.iloc[[i]])[0], range(len(new))))
    assert answers == routing.predict(new).tolist()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_fork_gets_its_own_process(routing: sluice.Classifier, new: pd.DataFrame) -> None:
    expected, parents = routing.predict(new).tolist(), pid_of(routing)
    context = multiprocessing.get_context("fork")
    answers = context.Queue()
    child = context.Process(target=lambda: answers.put((routing.predict(new).tolist(), pid_of(routing))), daemon=True)
    with routing._model._lock:  # as if another thread were scoring
        child.start()
    predicted, childs = answers.get(timeout=120)
    child.join()
    assert predicted == expected == routing.predict(new).tolist()
    assert childs != parents == pid_of(routing)


class CtrlC(logging.Handler):
    """Interrupts once a step has finished."""

    def __init__(self, after: str) -> None:
        super().__init__()
        self.after = after

    def emit(self, record: logging.LogRecord) -> None:
        if record.getMessage().lower().startswith(self.after):
            signal.raise_signal(signal.SIGINT)


@pytest.mark.parametrize("name", ["resumed", None])
def test_an_interrupted_fit_resumes(
    name: str | None, labelled: pd.DataFrame, empty_home: Path, command: Callable[..., Any], caplog: pytest.LogCaptureFixture
) -> None:
    caplog.set_level(logging.INFO, "sluice")
    model = sluice.Classifier(text="body", model="linear", name=name)
    logger, interrupt = logging.getLogger("sluice"), CtrlC(after="split")
    logger.addHandler(interrupt)
    try:
        with pytest.raises(KeyboardInterrupt):
            model.fit(labelled, "topic")
    finally:
        logger.removeHandler(interrupt)
    first_step = caplog.messages[0].partition(":")[0]
    if name:
        assert [run["status"] for run in command("runs", "list")["runs"]] == ["running"]

    caplog.clear()
    assert model.fit(labelled, "topic").version_ == f"{name or 'unnamed'}@1"
    assert first_step not in [message.partition(":")[0] for message in caplog.messages]
    assert list(empty_home.glob("scratch/train-*")) == []

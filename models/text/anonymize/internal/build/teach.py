"""Writes public running text as JSON Lines, with the people that spaCy's models find in it.

The same models judge each of their own words in two neutral phrases, which have no language in the output.

Usage: teach.py SOURCES > taught.jsonl
"""

import json
import random
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import spacy
from spacy.tokens import Doc

SOURCES = Path(sys.argv[1])
CORPORA = SOURCES / "lib/nltk_data/corpora"
PARLIAMENT = {"de": "german", "es": "spanish", "fr": "french", "it": "italian", "pt": "portuguese", "nl": "dutch"}
TEACHERS = {"en": "en_core_web_lg", "de": "de_core_news_lg", "zh": "zh_core_web_md"}
PHRASES = {"en": ["a story about _ .", "I saw that _ was there"], "de": ["ein Bericht über _ .", "Auch _ war da"], "zh": ["关于 _ 的 消息", "_ 也 是"]}


def untokenize(text: str) -> str:
    text = re.sub(r" (n't|'(s|m|re|ve|ll|d)\b|[,.;:!?%)])", r"\1", text)
    return re.sub(r"(?<=[($]) |(?<=\b[ldjcnsL]') ", "", text)


def sentences(language: str) -> Iterator[str]:
    if language == "en":
        for path in sorted(CORPORA.glob("masc_tagged/*/*.txt")):
            for line in path.read_text(errors="ignore").splitlines():
                yield " ".join(token.rpartition("_")[0] for token in line.split())
    else:
        for path in sorted(CORPORA.glob(f"europarl_raw/{PARLIAMENT[language]}/*")):
            yield from path.read_text(errors="ignore").splitlines()


def write(language: str, doc: Doc) -> None:
    people = [[e.start_char, e.end_char] for e in doc.ents if e.label_ in ("PER", "PERSON")]
    print(json.dumps({"language": language, "text": doc.text, "people": people}, ensure_ascii=False))


for language in ["en", "zh", *PARLIAMENT]:
    name = TEACHERS.get(language, "xx_ent_wiki_sm")
    teacher = spacy.load(next(SOURCES.glob(f"{name}/{name}-*")), enable=["ner"])
    if language in PHRASES:
        words = [teacher.vocab.strings[word] for word in teacher.vocab.vectors.key2row]
        if language == "zh":
            words = [word for word in words if re.fullmatch("[\u4e00-\u9fff]{2,6}", word)][:130_000]
        else:
            words = [word for word in words[:80_000] if word.isalpha() and word.istitle()]
        phrases = (Doc(teacher.vocab, phrase.replace("_", word).split()) for word in words for phrase in PHRASES[language])
        for doc in teacher.pipe(phrases, batch_size=1000):
            write("", doc)
    if language != "zh":
        texts = sorted({untokenize(text.strip()) for text in sentences(language) if 8 < len(text) < 260})
        random.Random(1).shuffle(texts)
        for doc in teacher.pipe(texts[: {"en": None, "de": 16000}.get(language, 5000)], batch_size=200):
            write(language, doc)

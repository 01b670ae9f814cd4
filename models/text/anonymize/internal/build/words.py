"""Writes what is known of each word in each language, for main.go to pack.

Usage: words.py SOURCES taught.jsonl > words.tsv

The columns are the word, its language, its Zipf frequency, the probability that it is a person's name when it has a
capital, the share of its uses that have one (each -1 if unknown), and the lists that hold it: given, surname, place.
"""

import collections
import json
import math
import sys
from pathlib import Path

import jieba
import numpy as np
import scipy.sparse
import wordfreq
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize
from sources import UNSPACED, WORD, key, language_of, names, places, traditional, unaccented
from spacy.vocab import Vocab

ByWord = dict[str, float]
SOURCES, TAUGHT = map(Path, sys.argv[1:])
VECTORS = {"en": "en_core_web_lg", "de": "de_core_news_lg", "zh": "zh_core_web_md"}
VECTORS |= {language: f"{language}_core_news_md" for language in "es fr it pt nl pl da".split()}
KEPT = {"en": 90_000, "de": 90_000, "zh": 130_000, "ja": 30_000}  # the commonest words
KEPT |= dict.fromkeys("es fr it pt nl pl ru tr id ko ar".split(), 26_000)
KEPT_OF_OTHERS = 12_000
KEPT_NAMES = {"en": 60_000, "de": 40_000, "zh": 30_000}  # beyond those

given = {key(name) for lists in names().values() for name in lists[0]}
surnames = {key(name) for lists in names().values() for name in lists[1]}
own_names: dict[str, set[str]] = collections.defaultdict(set)
for locale, lists in names().items():
    own_names[language_of(locale)] |= {key(word) for names_ in lists for name in names_ for word in name.split()}
towns, countries = places()
place_names = {key(name) for name in countries + [town["name"] for town in towns]}
place_names |= {key(name) for town in towns[:1500] for name in town["alternatenames"] if len(name) > 3 or UNSPACED.match(name)}
with jieba.get_dict_file() as file:
    chinese_tags = {word: tag for word, _, tag in (line.decode().split() for line in file)}
place_names |= {word for word, tag in chinese_tags.items() if tag == "ns"}

uses: collections.Counter[str] = collections.Counter()
uses_as_name: collections.Counter[str] = collections.Counter()
for row in map(json.loads, TAUGHT.read_text().splitlines()):
    uses.update(key(word) for word in WORD.findall(row["text"]) if not word.islower())
    uses_as_name.update(key(word) for start, end in row["people"] for word in WORD.findall(row["text"][start:end]))
votes = {word: min(1, uses_as_name[word] / count) for word, count in uses.items() if count >= 2}


def name_probabilities(features: np.ndarray | scipy.sparse.csr_matrix, is_name: np.ndarray, is_other: np.ndarray) -> np.ndarray:
    """Fits a logistic regression to labels that are neither complete nor pure, then again without those that it doubts."""
    for _ in range(2):
        rows = is_name | is_other
        model = LogisticRegression(C=2, class_weight={0: 1, 1: 2}, max_iter=80).fit(features[rows], is_name[rows])
        odds = model.decision_function(features)
        is_name, is_other = is_name & (odds > -2), is_other & (odds < 1.5)
    return 1 / (1 + np.exp(-odds))


def characters(word: str) -> list[str]:
    return [*word, "^" + word[0], word[-1] + "$", f"{len(word)} {word[0] in surnames}", f"{len(word)} {chinese_tags.get(word)}"]


def usage(language: str) -> tuple[ByWord, ByWord, ByWord]:
    """Returns each word's frequency, name probability and share of capitals, from vectors that are listed by rank."""
    name = VECTORS[language]
    vocab = Vocab().from_disk(next(SOURCES.glob(f"{name}/{name}-*/vocab")))
    rows = {vocab.strings[word]: row for word, row in vocab.vectors.key2row.items()}
    ranks = {word: rank for rank, word in enumerate(rows, 10) if WORD.fullmatch(word)}
    lower, title = ({key(word): ranks[word] for word in reversed(ranks) if shaped(word)} for shaped in (str.islower, str.istitle))
    share = {word: 1 / (1 + title.get(word, 3e6) / lower.get(word, 3e6)) for word in lower | title}
    if language == "zh":
        words = [word for word in ranks if UNSPACED.match(word) and 2 <= len(word) <= 6]
    else:
        words = [word for word in ranks if word[0].isupper() and not word.isupper()]
    features = normalize(np.asarray(vocab.vectors.data)[[rows[word] for word in words]])
    keys = [key(word) for word in words]
    vote = np.array([votes.get(word, -1) for word in keys])
    if language == "zh":  # Most of its words only borrow the vector of a commoner one.
        features = scipy.sparse.hstack([features, 0.3 * CountVectorizer(analyzer=characters).fit_transform(words)]).tocsr()
        tagged = np.array([chinese_tags.get(word, "nr").startswith("nr") for word in words])
        is_name = (vote == 1) | (vote > 0) & tagged
        is_other = (vote == 0) & ~(tagged & np.array([len(word) > 2 and word in chinese_tags for word in words]))
    else:
        listed, place = (np.array([word in words_ for word in keys]) for words_ in (given | surnames, place_names))
        capitalized, common = np.array([share.get(word, 1) > 0.6 for word in keys]), np.array([ranks[word] < 60_000 for word in words])
        is_name = capitalized & ((vote > 0.7) | listed & ~place & (vote != 0))
        is_other = ~listed & (common | place) & (vote < 0.2)
    probabilities = name_probabilities(features, is_name, is_other)
    trust = {"en": 0.3, "de": 0.3, "zh": 0.55}.get(language, 0)  # in the teacher's own verdict on a word
    probabilities = np.where(vote < 0, probabilities, (1 - trust) * probabilities + trust * vote)
    personal = dict(zip(keys[::-1], probabilities[::-1]))
    zipf = {key(word): 7.6 - math.log10(ranks[word]) * 1.1 for word in reversed(ranks)}
    return zipf, personal, share


def frequencies(language: str) -> ByWord:
    return {word: 9 + math.log10(f) for word, f in wordfreq.get_frequency_dict(language).items() if WORD.fullmatch(word) and f > 2e-8}


def write(word: str, language: str, zipf: float, personal: float, share: float) -> None:
    lists = "g" * (word in given) + "s" * (word in surnames) + "p" * (word in place_names)
    written.add(word)
    print(word, language, f"{zipf:.2f}", f"{personal:.3f}", f"{share:.2f}", lists, sep="\t")


def borrowed(word: str, language: str, zipf: float) -> tuple[float, float]:
    """Guesses a word's use from other languages. One that is far commoner here than there may be this language's own word."""
    for other in ("zh",) if UNSPACED.match(word) else VECTORS:
        theirs, personal, share = usages[other]
        if word in personal:
            if zipf < theirs[word] + 1 or word in own_names[language] and zipf < 5.3:
                return personal[word], share.get(word, -1)
            return personal[word] if word in given and zipf < 5.7 else -1, -1
    return -1, -1


written: set[str] = set()
usages = {language: usage(language) for language in VECTORS}
for language in sorted(wordfreq.available_languages()):
    ranked, personal, share = usages.get(language, ({}, {}, {}))
    zipfs = ranked | {key(word): zipf for word, zipf in frequencies(language).items()}
    if language in ("zh", "ja", "ko"):
        zipfs = {word: zipf for word, zipf in zipfs.items() if UNSPACED.match(word) and len(word) <= 8}
    words = sorted(zipfs, key=lambda word: (-zipfs[word], word))
    kept = KEPT.get(language, KEPT_OF_OTHERS)
    rare_names = [word for word in words[kept:] if personal.get(word, 0) > 0.6 and (word not in written or language in KEPT_NAMES)]
    for rank, word in enumerate(words[:kept] + rare_names[: KEPT_NAMES.get(language, 4000)]):
        facts = (personal.get(word, -1), share.get(word, -1)) if word in ranked else borrowed(word, language, zipfs[word])
        write(word, language, zipfs[word], *facts)
        other = traditional(word) if language == "zh" else unaccented(word)
        if rank < kept // 4 and other not in zipfs:
            write(other, language, zipfs[word] - 1, *facts)
for word in sorted((given | surnames | {key(town["name"]) for town in towns}) - written):
    if WORD.fullmatch(word):
        write(word, "", 0, *borrowed(word, "", 0))

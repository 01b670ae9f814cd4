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
import wordfreq
from sklearn.linear_model import LogisticRegression
from spacy.vocab import Vocab

from sources import UNSPACED, WORD, key, language_of, names, places, traditional, unaccented

SOURCES, TAUGHT = map(Path, sys.argv[1:])
VECTORS = {"en": "en_core_web_lg", "de": "de_core_news_lg", "zh": "zh_core_web_md"}
VECTORS |= {language: f"{language}_core_news_md" for language in "es fr it pt nl pl da".split()}
KEPT = {"en": 90_000, "de": 90_000, "zh": 110_000, "ja": 30_000}  # the commonest words
KEPT |= dict.fromkeys("es fr it pt nl pl ru tr id ko ar".split(), 26_000)
KEPT_OF_OTHERS = 12_000
KEPT_NAMES = {"en": 60_000, "de": 40_000, "zh": 30_000}  # beyond those
# Seeds for names that are written in Chinese by their sound.
TRANSCRIBED = """约翰 彼得 大卫 迈克尔 詹姆斯 罗伯特 威廉 玛丽 安娜 乔治 保罗 托马斯 理查德 查尔斯 史密斯 约翰逊 琼斯 布朗 戴维斯 威尔逊 泰勒
安德森 杰克逊 汤普森 马丁 丹尼尔 爱德华 亨利 伊丽莎白 凯瑟琳 詹妮弗 苏珊 艾米丽 克里斯 史蒂夫 安东尼 亚历山大 弗兰克 卡洛斯 穆勒 施密特
冈萨雷斯 罗德里格斯 伊万诺夫 穆罕默德 阿卜杜拉 皮埃尔 汉斯 路易斯 克拉克 沃克 罗宾逊 斯科特 亚当斯 贝克 卡特 米切尔 菲利普 约瑟夫""".split()

given = {key(name) for lists in names().values() for name in lists[0]}
surnames = {key(name) for lists in names().values() for name in lists[1]}
own_names = collections.defaultdict(set)
for locale, lists in names().items():
    own_names[language_of(locale)] |= {key(word) for names_ in lists for name in names_ for word in name.split()}
towns, countries = places()
place_names = {key(name) for name in countries + [town["name"] for town in towns]}
place_names |= {key(name) for town in towns[:1500] for name in town["alternatenames"] if len(name) > 3 or UNSPACED.match(name)}
with jieba.get_dict_file() as file:
    chinese_tags = {word: tag for word, _, tag in (line.decode().split() for line in file)}
place_names |= {word for word, tag in chinese_tags.items() if tag == "ns"}

uses, uses_as_name = collections.Counter(), collections.Counter()
for row in map(json.loads, TAUGHT.read_text().splitlines()):
    uses.update(map(key, WORD.findall(row["text"])))
    uses_as_name.update(key(word) for start, end in row["people"] for word in WORD.findall(row["text"][start:end]))
taught_names = {word for word, count in uses_as_name.items() if count >= 2 and count > 0.6 * uses[word]}


def name_probabilities(vectors, is_name, is_other, rounds=3):
    """Fits a logistic regression to word lists that are neither complete nor pure, then again without what it doubts."""
    for _ in range(rounds):
        rows = is_name | is_other
        model = LogisticRegression(C=1, class_weight="balanced", max_iter=60).fit(vectors[rows], is_name[rows])
        odds = model.decision_function(vectors)
        is_name, is_other = is_name & (odds > -1.5), is_other & (odds < 0.3)
    return 1 / (1 + np.exp(-odds))


def usage(language):
    """Returns each word's frequency, name probability and share of capitals, from vectors that are listed by rank."""
    name = VECTORS[language]
    vocab = Vocab().from_disk(next(SOURCES.glob(f"{name}/{name}-*/vocab")))
    rows = {vocab.strings[word]: row for word, row in vocab.vectors.key2row.items()}
    ranks = {word: rank for rank, word in enumerate(rows, 10) if WORD.fullmatch(word)}
    lower, title = ({key(word): ranks[word] for word in reversed(ranks) if shaped(word)} for shaped in (str.islower, str.istitle))
    share = {word: 1 / (1 + title.get(word, 3e6) / lower.get(word, 3e6)) for word in lower | title}
    if language == "zh":
        words = [word for word in ranks if UNSPACED.match(word) and len(word) <= 6]
        tags = [chinese_tags.get(word, "") for word in words]
        is_name = [w in TRANSCRIBED or t in ("nr", "nrfg") and len(w) == 3 and w[0] in surnames for w, t in zip(words, tags)]
        is_other = [t != "" and not t.startswith("nr") and w not in TRANSCRIBED for w, t in zip(words, tags)]
    else:
        words = [word for word in ranks if word[0].isupper() and not word.isupper()]
        listed = [key(word) in given or key(word) in surnames or key(word) in taught_names for word in words]
        is_name = [known and share.get(key(w), 1) > 0.7 and (key(w) not in place_names or key(w) in taught_names) for w, known in zip(words, listed)]
        is_other = [not known and (ranks[w] < 60_000 or key(w) in place_names) for w, known in zip(words, listed)]
    vectors = np.asarray(vocab.vectors.data)[[rows[word] for word in words]]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9
    is_name, is_other = np.array(is_name), np.array(is_other)
    probabilities = name_probabilities(vectors, is_name, is_other)
    if language == "zh":  # Transcribed names lie apart from Chinese ones, and are too few to be heard among them.
        seeds = np.isin(words, TRANSCRIBED)
        probabilities = np.maximum(probabilities, name_probabilities(vectors, seeds, is_other, rounds=1))
        is_name |= seeds
    # Towns are the words most like names, so they are set against them alone.
    is_place = np.array([key(word) in place_names for word in words]) & is_other
    alike = is_place & (probabilities > 0.2) if language == "zh" else is_place
    probabilities *= np.minimum(1, 2 * name_probabilities(vectors, is_name, alike, rounds=2))
    personal = {key(word): float(p) for word, p in zip(words[::-1], probabilities[::-1])}
    zipf = {key(word): 7.6 - math.log10(ranks[word]) * 1.1 for word in reversed(ranks)}
    return zipf, personal, share


def frequencies(language):
    return {word: 9 + math.log10(f) for word, f in wordfreq.get_frequency_dict(language).items() if WORD.fullmatch(word) and f > 2e-8}


def write(word, language, zipf, personal, share):
    lists = "g" * (word in given) + "s" * (word in surnames) + "p" * (word in place_names)
    written.add(word)
    print(word, language, f"{zipf:.2f}", f"{personal:.3f}", f"{share:.2f}", lists, sep="\t")


def borrowed(word, language, zipf):
    """Guesses a word's use from other languages. One that is far commoner here than there may be this language's own word."""
    for other in ("zh",) if UNSPACED.match(word) else VECTORS:
        theirs, personal, share = usages[other]
        if word in personal:
            if zipf < theirs[word] + 1 or word in own_names[language] and zipf < 5.3:
                return personal[word], share.get(word, -1)
            return personal[word] if word in given and zipf < 5.7 else -1, -1
    return -1, -1


written = set()
usages = {language: usage(language) for language in VECTORS}
for language in sorted(wordfreq.available_languages()):
    ranked, personal, share = usages.get(language, ({}, {}, {}))
    zipfs = ranked | {key(word): zipf for word, zipf in frequencies(language).items()}
    if language in ("zh", "ja", "ko"):
        zipfs = {word: zipf for word, zipf in zipfs.items() if UNSPACED.match(word) and len(word) <= 8}
    words = sorted(zipfs, key=lambda word: (-zipfs[word], word))
    kept = KEPT.get(language, KEPT_OF_OTHERS)
    rare_names = [word for word in words[kept:] if personal.get(word, 0) > 0.7 and (word not in written or language in KEPT_NAMES)]
    for rank, word in enumerate(words[:kept] + rare_names[: KEPT_NAMES.get(language, 4000)]):
        facts = (personal.get(word, -1), share.get(word, -1)) if word in ranked else borrowed(word, language, zipfs[word])
        write(word, language, zipfs[word], *facts)
        other = traditional(word) if language == "zh" else unaccented(word)
        if rank < kept // 4 and other not in zipfs:
            write(other, language, zipfs[word] - 1, *facts)
for word in sorted((given | surnames | {key(town["name"]) for town in towns}) - written):
    if WORD.fullmatch(word):
        write(word, "", 0, *borrowed(word, "", 0))

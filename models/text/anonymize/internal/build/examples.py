"""Writes the tagger's training examples as JSON Lines: each is a list of pieces of text with their labels.

Usage: examples.py SOURCES words.tsv taught.jsonl > examples.jsonl

They are messages drawn from grammar.txt and the tests' own, public sentences with the people that teach.py found, and text without names
in several hundred languages. A piece is a PERSON, an ADDRESS or a POSTCODE; FOUND by a rule; or UNSURE, and not learned.
"""

import collections
import functools
import gettext
import itertools
import json
import random
import re
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

import django
import faker
import faker.config
from sources import UNSPACED, WORD, key, language_of, names, places, traditional, unaccented

SOURCES, WORDS, TAUGHT = map(Path, sys.argv[1:])
EXAMPLES = 1_200_000
LANGUAGES = {"en": 38, "de": 14, "zh": 15, "ja": 3, "ko": 2, "es": 3, "fr": 3, "pt": 2.5, "it": 2.5, "id": 2, "ru": 2}
LANGUAGES |= dict.fromkeys("nl pl sv tr vi ar hi".split(), 1.2)
# While a text is put together, a span is one of these marks, its text, and END.
MARKS = {"\ue001": "PERSON", "\ue002": "ADDRESS", "\ue003": "POSTCODE", "\ue004": "FOUND", "\ue005": "UNSURE"}
PERSON, ADDRESS, POSTCODE, FOUND, UNSURE, END = *MARKS, "\ue000"

random.seed(1)
faker.Faker.seed(1)
choice = random.choice
Draw = Callable[[], str]


def chance(probability: float) -> bool:
    return random.random() < probability


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def sampler(weights: Mapping[str, float]) -> Draw:
    items, cumulative = list(weights), list(itertools.accumulate(weights.values()))
    return lambda: random.choices(items, cum_weights=cumulative)[0]


# Words


class Entry(NamedTuple):
    zipf: float
    personal: float
    share: float
    lists: str


lexicon: dict[str, dict[str, Entry]] = collections.defaultdict(dict)
for line in WORDS.read_text().splitlines():
    word, language, zipf, personal, share, lists = line.split("\t")
    lexicon[language][word] = Entry(float(zipf), float(personal), float(share), lists)


def may_be_name(language: str, word: str, entry: Entry) -> bool:
    if UNSPACED.match(word):
        return len(word) > 1 and (entry.personal > 0.5 if language == "zh" else word in listed_names(language))
    if entry.share >= 0:
        return entry.personal > 0.4 and entry.share > 0.5
    return entry.zipf < 5.3 and word in listed_names(language)


@functools.cache
def listed_names(language: str) -> set[str]:
    return {key(name) for locale, lists in names().items() if language_of(locale) == language for part in lists for name in part}


@functools.cache
def ordinary(language: str, power: float = 0.9) -> Draw:
    """Draws words that are no names, a little more evenly than people do, each with its usual capital."""
    entries = lexicon[language]
    draw = sampler({w: 10 ** (e.zipf * power) for w, e in entries.items() if not may_be_name(language, w, e)})
    return lambda: capital(word) if chance(entries[word := draw()].share ** 3) else word


def words(language: str, least: int = 1, most: int = 5) -> str:
    drawn = [ordinary(language)() for _ in range(random.randint(least, most))]
    if chance(0.3 if language == "zh" else 0.18):
        rare = ordinary(language, 0.2)()
        drawn[random.randrange(len(drawn))] = choice([rare, rare, misspelled(rare), coined(language)])
    if language == "ko":  # wordfreq lists particles as words.
        return "".join(word + choice(["", " "]) for word in drawn).strip()
    return ("" if language in ("zh", "ja") else " ").join(drawn)


def misspelled(word: str) -> str:
    at = random.randrange(len(word))
    return choice([word[:at] + word[at + 1 :], word[: at + 1] + word[at:], word[:at] + word[at : at + 2][::-1] + word[at + 2 :]]) or word


def noun(language: str) -> str:
    while not (word := ordinary(language, 0.45)())[0].isupper():
        pass
    return word + ordinary(language, 0.6)().lower() * chance(0.15)


@functools.cache
def namelike(language: str) -> list[str]:
    """Returns common words that are used as names are, but mostly are not: Kaiser, Ehemann."""
    return [capital(w) for w, e in lexicon[language].items() if 0.3 < e.personal < 0.9 and e.zipf > 3.3 and "g" not in e.lists]


@functools.cache
def proper_nouns(language: str) -> Draw:
    """Draws the names of bands, films, firms and whatever else is no person, also those that look somewhat like one."""
    entries = lexicon[language if language in ("de", "zh") else "en"].items()
    return sampler({capital(w): 10 ** (e.zipf * 0.3) * (1 - e.personal) ** 2 for w, e in entries if 0 <= e.personal < 0.8 and abs(e.share) > 0.6 and not e.lists})


def coined(language: str) -> str:
    """Splices two words into one that no list has, as the terms of a trade are."""
    first, second = ordinary(language, 0.1)(), ordinary(language, 0.1)()
    return first[: random.randint(1, 2)] + second[-random.randint(1, 2) :] if language in ("zh", "ja") else first + second.lower()


# People

LATIN = [locale for locale, (given, _) in names().items() if sum(unaccented(name).isascii() for name in given) > 0.3 * len(given)]


@functools.cache
def locales(language: str) -> list[str]:
    return [locale for locale in names() if language_of(locale) == language]


@functools.cache
def used_as_names(language: str) -> Draw:
    """Draws words that running text uses as names, the common ones more often."""
    entries = lexicon[language].items()
    return sampler({capital(w): 10 ** (e.zipf * 0.3) * e.personal**2 for w, e in entries if e.personal > 0.4 and (e.share > 0.4 or language == "zh")})


@functools.cache
def listed_name(locale: str, part: int) -> Draw:
    """Draws a locale's given names (0) or surnames (1), the common ones more often."""
    known, unspaced = lexicon[language_of(locale)], language_of(locale) in ("zh", "ja", "ko")
    own = [name for name in names()[locale][part] if (unaccented(name)[0] < "\u0250") == (locale in LATIN and not unspaced)] or names()[locale][part]
    return sampler({name: 10 ** (0.25 * min(4.5, known[key(name)].zipf if key(name) in known else 2)) for name in own})


@functools.cache
def wordlike(listed: str) -> list[str]:
    """Returns the English words that are also given names ("g") or surnames ("s")."""
    entries = lexicon["en"].items()
    known = set(names()["en_US"][listed == "s"]) | set(names()["en"][listed == "s"])
    return [capital(w) for w, e in entries if capital(w) in known and 4 < e.zipf < 5.6 and e.share < 0.6 and e.personal > 0.03 and len(w) > 2]


def name_part(language: str, locale: str, part: int) -> str:
    if locale in LATIN and chance(0.3) and language not in ("zh", "ja", "ko"):
        return used_as_names(language if language in "en de es fr it pt nl pl".split() else "en")()
    name = listed_name(locale, part)()
    while (entry := lexicon[language].get(key(name))) and 0 <= entry.personal < 0.15 and entry.zipf > 3.5 and chance(0.85):
        name = listed_name(locale, part)()  # Kind and Stein are seldom people.
    if chance(0.05) and len(name) > 4:  # a name that no list has
        name = name[: len(name) // 2 + 1] + listed_name(locale, part)()[-3:]
    return capital(name.lower()) if name.isupper() else name


@functools.cache
def chinese_parts() -> tuple[Draw, Draw, list[str]]:
    """Draws surnames, the characters of given names, and transcribed names, as the names in running text have them."""
    people = [word for word, entry in lexicon["zh"].items() if entry.personal > 0.8 and len(word) > 1]
    surnames = set(names()["zh_CN"][1])
    native = [word for word in people if word[0] in surnames and len(word) <= 3]
    initials = collections.Counter(word[0] for word in native)
    initials.update({name: 12 for name in sorted(surnames)})
    foreign = [word for word in people if word[0] not in surnames or len(word) > 3]
    sounds = collections.Counter("".join(foreign))
    transcribed = [word for word in foreign if min(sounds[character] for character in word) >= 12]
    return sampler(initials), sampler(collections.Counter("".join(word[1:] for word in native))), transcribed


def chinese_name() -> str:
    surname, character, transcribed = chinese_parts()
    if chance(0.36):
        return (surname() if chance(0.95) else expand("zh", "$compound")) + character() + character() * chance(0.7)
    if chance(0.35):
        return used_as_names("zh")()
    if chance(0.1):
        return name_part("ja", "ja_JP", 1) + name_part("ja", "ja_JP", 0)
    parts = (choice(transcribed) if chance(0.7) else choice(transcribed)[:2] + choice(transcribed)[-2:] for _ in range(choice([1, 1, 1, 2, 2, 3])))
    return "·".join(parts)


def person(language: str, kind: str) -> str:
    if language == "zh":
        return chinese_parts()[0]() if kind == "last" else chinese_name()
    own = locales(language) and (language in "ja ko ru ar hi".split() or chance(0.55))
    locale = choice(locales(language) if own else LATIN)
    if language == "en" and own and chance(0.5):
        locale = choice(["en_US", "en_GB"])
    first, last = name_part(language, locale, 0), name_part(language, locale, 1)
    if language == "en" and chance(0.05):  # Hope Stone
        first, last = choice(wordlike("g")), last if chance(0.7) else choice(wordlike("s"))
    if language != "vi" and kind == "name" and chance(0.06):
        last = choice([choice(wordlike("s")), name_part(language, choice(LATIN), 1)]) if locale in LATIN else last
    if kind != "name":
        return first if kind == "first" else last
    if language in ("ja", "ko"):
        return last + " " * chance(0.3 if language == "ja" else 0.02) + first
    if locale == "vi_VN":
        return f"{last} {choice(['Thị', 'Văn', 'Thị Thu', 'Minh', 'Ngọc', 'Hữu'])} {first}"
    if chance(0.7):
        return f"{first} {last}"
    second, other, initial = name_part(language, locale, 0), name_part(language, locale, 1), choice("ABCDEFGHIJKLMNOPRSTVW")
    particle = choice("van|van der|de|von|de la|da|dos|bin|al|el|di|le|ten|binti|del".split("|"))
    prefix = choice(["Al-", "Al ", "Mc", "O'"])
    return choice([
        f"{first} {initial}. {last}", f"{first} {initial}. {last}", f"{first} {initial} {last}", f"{initial}. {last}", f"{first} {second} {last}",
        f"{first} {last} {other}", f"{first} {last}-{other}", f"{first}-{second} {last}", f"{first} {particle} {last}", f"{last} {first}",
        f"{first} {last} {choice(['Jr.', 'II', 'III', 'Sr.'])}", f"{initial}.{second[0]}. {last}", f"{first} {initial}", f"{first} {prefix}{last}",
        f"{last} {first[:3]}-{second[:3].lower()}", f"{first} {second} {particle} {last}", f"{first} {second} {last} {other}", f"{first}{last}",
        f"{first} {particle} {second} {prefix}{last}", f"{initial}. {last}",
    ])  # fmt: skip


# Places

towns, countries = places()
towns_of = collections.defaultdict(list)
for town in towns:
    towns_of[town["countrycode"]].append(town["name"])
ADDRESS_LOCALES = [
    locale for locale in sorted(faker.config.AVAILABLE_LOCALES)
    if "_" in locale and (Path(faker.__file__).parent / "providers/address" / locale).is_dir()
]  # fmt: skip


@functools.cache
def addresses(locale: str) -> tuple[list[str], list[str], list[str], list[str]]:
    """Returns whole addresses, streets, postcodes and towns as Faker writes them, with the postcodes marked."""
    fake = faker.Faker(locale)
    codes, streets, cities = ([getattr(fake, part)() for _ in range(1500)] for part in ("postcode", "street_address", "city"))
    generator = fake.factories[0]
    for formatter in ("postcode", "zipcode", "postal_code"):
        generator.set_formatter(formatter, lambda: POSTCODE + choice(codes) + END)
    return [fake.address() for _ in range(1500)], streets, codes, cities


LATIN_ADDRESSES = [locale for locale in ADDRESS_LOCALES if max(unaccented("".join(addresses(locale)[1][:9]))) < "\u0250"]


def address_locale(language: str) -> str:
    own = [locale for locale in ADDRESS_LOCALES if language_of(locale) == language]
    if own and chance({"en": 0.3, "zh": 1, "ja": 1, "ko": 1}.get(language, 0.85)):
        return choice(own + ["en_US", "en_US", "en_GB"] * 2 * (language == "en"))
    return choice(LATIN_ADDRESSES if chance(0.97) else ["el_GR", "ru_RU"])


def street(language: str, locale: str) -> str:
    text = choice(addresses(locale)[1])
    if language in ("zh", "ja", "ko"):
        return text
    if chance(0.4 if language == "en" else 0.1):  # Faker knows few names of streets, and makes most of them of surnames.
        named = choice([town_name(locale), capital(ordinary("en", 0.5)()), person("en", "last"), expand("en", "$digits{th|nd|st|rd}")])
        kind = "Street|St|St.|Road|Rd|Avenue|Ave|Lane|Drive|Dr|Close|Way|Blvd|Court|Place|Terrace|Crescent|Square|Grove|Pkwy|Highway|Str."
        kind += "|Street|St|Road|Rd|Avenue|Ave" * 2 + "|Gardens|Hill|Park|Row|Walk|Trail|Loop|Circle|Mews|Plaza|Heights|View|Ridge|Parade|Quay|Alley"
        number = "{$digits|$number|$digits|$number|$digits$letter|$digits/$digits} " * chance(0.85)
        text = expand("en", f"{number}{{||||N |W. |South |Old }}{named} {{{kind}}}")
    elif chance(0.1) and language_of(locale) in "id fr es it pt de".split():
        text = re.sub(r"(No\. )?\d\S*", "", text).strip(" ,") or text
    elif chance(0.08):
        text += choice([" St.", " Street", " Rd", " St"])
    if language == "en" and chance(0.06):
        text = expand("en", f"{{the corner of |the corner of |}}{text} and {choice(addresses(address_locale(language))[1]).strip('0123456789 ,')}")
    if chance(0.03):
        text = expand("en", "{$Word|$Word $Word} {House|Court|Tower|Apartments|Building|Villas}, ") + text
    if chance(0.07):
        text = expand("en", "$layout")
    if chance(0.04):
        text = expand("en", "{PO Box|P.O. Box|Postfach|Box|Postbus|Apartado} $number")
    if chance(0.12):
        text = f"{random.randint(1, 10 ** random.randint(2, 5))} {text}"
    if chance(0.25):
        text = choice([text + choice([" ", ", ", "\n", "\n "]) + expand("en", "$unit")] * 3 + [expand("en", "$unit, ") + text])
    return text


def town_name(locale: str) -> str:
    return choice(towns_of[locale[-2:]] or towns_of["US"]) if chance(0.6) else choice(addresses(locale)[3])


def address(language: str) -> str:
    locale = address_locale(language)
    whole, _, codes, _ = addresses(locale)
    if language == "zh":
        district = re.sub(r"(?<=[路街])\w座.*| .*", "", choice(whole))
        return choice([district, expand("zh", "$city{市|省$city市|}$city{区|新区|县|镇}$word{路|大道|街|巷}")]) + expand("zh", "$house")
    if language in ("ja", "ko") or chance(0.45):
        return choice(whole).replace("\n", choice(["\n", ", ", ", ", " "]))
    elsewhere = locale if chance(0.7) else choice(LATIN_ADDRESSES)
    town, code = town_name(elsewhere), POSTCODE + choice(codes) + END
    town = town.upper() if chance(0.12) else town
    region, country = choice([expand("en", "$letter$letter{||$letter}"), town_name(locale)]), choice(countries)
    parts = choice([
        [town_name(locale), town], [town, region], [town_name(locale), town, code],
        [town], [f"{code} {town}"], [f"{town} {code}"], [town, code], [town, f"{region} {code}"], [town, region, code], [f"{code} {town}", country],
        [town, f"{country} {code}"], [town, region, f"{country} {code}"], [town, region, country, code], [town, country], [region, f"{town} {code}"],
    ])  # fmt: skip
    separator = choice([", ", ", ", "\n", "\n", "\n ", " ", choice(["\n> ", "\n* ", " - ", " / ", "\n\n", "\n>>> ", "\n# ", "\n?? ", "\n| "])])
    return street(language, locale) + "".join((separator if chance(0.8) else choice([", ", "\n", " ", "\n, "])) + part for part in parts)


@functools.cache
def named_places(language: str) -> list[str]:
    return [capital(w) for w, e in lexicon[language].items() if "p" in e.lists and e.personal < 0.5 and (e.share > 0.6 or UNSPACED.match(w))]


def city(language: str) -> str:
    own = named_places(language)
    if own and (chance(0.5) or language in "zh ja ko ru ar hi".split()):
        return choice(own[: choice([300, None])])
    name = choice([towns[random.randrange(choice([500, 5000, len(towns)]))]["name"], choice(countries)])
    return name.upper() if chance(0.04) else name


@functools.cache
def calendar(language: str, pattern: str) -> list[str]:
    fake = faker.Faker(choice(locales(language) or ["en_US"]))
    return sorted({getattr(fake, pattern)() for _ in range(200)})


# Messages

grammar: dict[str, dict[str, list[str]]] = collections.defaultdict(dict)
rule = ""  # that an indented line continues
for line in (Path(__file__).parent / "grammar.txt").read_text().splitlines():
    if line.startswith("["):
        rules = grammar[line.strip("[]")]
    elif line and not line.startswith("#"):
        rule, line = (rule, line[2:]) if line.startswith("  ") else line.split(": ", 1)
        depths = itertools.accumulate((c == "{") - (c == "}") for c in line)
        line = "".join("\0" if c == "|" and depth == 0 else c for c, depth in zip(line, depths))
        rules.setdefault(rule, []).extend(line.replace("\\n", "\n").replace("\\t", "\t").split("\0"))
for language in ("en", "de"):
    grammar[language]["clause"] = grammar["any"]["clause"] + ["$extra"] * 9 + ["$plain"] * 5

VALUES: dict[str, Callable[[str], str]] = {
    "name": lambda language: PERSON + person(language, "name") + END,
    "first": lambda language: PERSON + person(language, "first") + END,
    "last": lambda language: PERSON + person(language, "last") + END,
    "monarch": lambda language: PERSON + person(language, "name" if language == "zh" else "first") + expand(language, "$epithet") + END,
    "foreign": lambda _: PERSON + person("en", "name") + END,
    "foreignword": lambda _: ordinary("en", 0.3)(),
    "address": lambda language: ADDRESS + address(language) + END,
    "street": lambda language: ADDRESS + street(language, address_locale(language)) + END,
    "postcode": lambda language: POSTCODE + choice(addresses(address_locale(language))[2]) + END,
    "taken": lambda _: FOUND + "x" + END,
    "city": city,
    "place": lambda language: city(language)[:2] + city(language)[-2:],
    "country": lambda _: choice(countries),
    "word": lambda language: ordinary(language, 0.6)(),
    "noun": noun,
    "words": words,
    "proper": lambda language: proper_nouns(language)(),
    "coined": coined,
    "locality": lambda _: choice([town_name(choice(LATIN_ADDRESSES)), person("en", "last"), capital(ordinary("en", 0.5)())]),
    "namelike": lambda language: choice(namelike(language)),
    "serial": lambda _: "".join(random.choices(choice(["0123456789", "0123456789abcdef", "0123456789ABCDEFGHKLMNPRSTVXZ"]), k=random.randint(4, 16))),
    "coinage": lambda _: capital(ordinary("en", 0.6)()[:6]) + choice("ify ly io ix ex tech soft ware hub base flow box ium a on".split()),
    "sentence": lambda language: sentence(language),
    "number": lambda _: str(random.randint(1, 10 ** random.randint(2, 5))),
    "digits": lambda _: str(random.randint(1, choice([9, 30, 59]))),
    "year": lambda _: str(random.randint(choice([1200, 1900, 2010, 2010]), 2035)),
    "letter": lambda _: choice("ABCDEFGHKLMNPRSTVW"),
    "code": lambda _: expand("en", "{$letter$digits|$letter$letter$number|$letter$letter$letter-$number|$digits$letter$letter|v$digits.$digits}"),
    "month": lambda language: choice(calendar(language, "month_name")),
    "weekday": lambda language: choice(calendar(language, "day_of_week")),
}


def expand(language: str, pattern: str) -> str:
    def value(match: re.Match[str]) -> str:
        name = match[1]
        for spelling in (name, name.lower()):
            if choices := grammar[language].get(spelling) or grammar["any"].get(spelling):
                text = expand(language, choice(choices))
                return text if spelling == name else capital(text)
        text = VALUES[name.lower()](language)
        return capital(text) if name[0].isupper() else text

    pattern, count = re.sub(r"\$[A-Za-z]+", r"\g<0>;", pattern), 1  # or a choice could lengthen the name before it
    while count:
        pattern, count = re.subn(r"\{([^{}]*\|[^{}]*)\}", lambda match: choice(match[1].split("|")), pattern)
    return re.sub(r"\$([A-Za-z]+);", value, pattern)


# Public text


def taught_sentence(language: str, text: str, people: list[list[int]]) -> str:
    """Marks the people on whom the teacher and the lexicon agree. Where they differ, nothing is learned."""

    def personal(word: str) -> float:
        entry = lexicon[language].get(key(word)) or lexicon["en"].get(key(word))
        return 0.5 if entry is None else entry.personal * (entry.share > 0.3 or "g" in entry.lists)

    def doubted(match: re.Match[str]) -> str:
        word = match[0]
        common = lexicon[language].get(key(word), Entry(0, 0, 1, ""))
        if re.search(r"\b(the|an?|d(er|ie|as|en|em|es)|ein\w*) $", match.string[: match.start()], re.IGNORECASE):
            return word
        return UNSURE + word + END if personal(word) > 0.6 and (word[0].isupper() or common.share > 0.8) else word

    pieces, read = [], 0
    for start, end in people:
        end -= 2 * text[start:end].endswith("'s")
        scores = [personal(word) for word in WORD.findall(text[start:end]) if len(word) > 2]
        agreed = scores and max(scores) > 0.6 and scores[0] > 0.15
        pieces += [WORD.sub(doubted, text[read:start]), (PERSON if agreed else UNSURE) + text[start:end] + END]
        read = end
    return "".join(pieces) + WORD.sub(doubted, text[read:])


# Few sentences name anyone, but many more have a place where a name could stand.
STAND_INS = {
    "en": re.compile(r"\b([Ss]?[Hh]e|him|[Hh]is)\b(?!')"),
    "de": re.compile(r"\b([Ee]r|ih[nm]|[Mm]an|[Dd](ie|er) Kommission|[Dd]e[rnm] (Rat|Berichterstatter|Kommissar)|[Dd]as Parlament)\b"),
}
taught: dict[str, list[str]] = collections.defaultdict(list)
with_people: dict[str, list[str]] = collections.defaultdict(list)
with_stand_ins: dict[str, list[str]] = collections.defaultdict(list)
for row in map(json.loads, TAUGHT.read_text().splitlines()):
    if language := row["language"]:
        text = taught_sentence(language, row["text"], row["people"])
        (with_people if PERSON in text else taught)[language].append(text)
        if language in STAND_INS and STAND_INS[language].search(text):
            with_stand_ins[language].append(text)

nameless: dict[str, list[str]] = collections.defaultdict(list)
for path in sorted(Path(django.__file__).parent.glob("**/locale/*/LC_MESSAGES/django.mo")):
    with path.open("rb") as file:
        messages = list(gettext.GNUTranslations(file)._catalog.values())[1:]  # type: ignore[attr-defined]
    nameless[language_of(path.parts[-3])] += [text for text in messages if 8 < len(text) < 200 and not re.search("[%{<]", text)]
for path in sorted(SOURCES.glob("lib/nltk_data/corpora/udhr2/*.txt")):
    nameless["udhr"] += [text.strip() for text in re.split("[.,;\n]", path.read_text(errors="ignore")) if 15 < len(text) < 200]
TRANSLATED = [language for language, texts in nameless.items() if len(texts) > 50]


def sentence(language: str) -> str:
    def named(match: re.Match[str]) -> str:
        return expand(language, "{$name|$first|$last|$last}") + "'s" * (match[0].lower() == "his")

    def renamed(match: re.Match[str]) -> str:
        return PERSON + person(language, "name" if " " in match[0] else choice(["first", "last"])) + END

    if with_stand_ins[language] and chance(0.2):
        return STAND_INS[language].sub(named, choice(with_stand_ins[language]), count=1)
    if with_people[language] and chance(0.22):
        text = choice(with_people[language])
        text = re.sub(f"{UNSURE}?(Herrn?|Frau|Mr\\.?){END}? (?={PERSON})", "", text) if chance(0.6) else text
        return re.sub(f"{PERSON}.*?{END}", renamed, text) if chance(0.6) else text
    if taught[language] and chance(0.75):
        return choice(taught[language])
    if nameless[language] and chance(0.2):
        return choice(nameless[language])
    return capital(words(language, 3, 12)) + ("。" if language in ("zh", "ja") else choice("..?!"))


MESSAGES = (Path(__file__).parents[2] / "testdata/messages.txt").read_text().split("\n====\n")[1:]


def whole_message() -> str:
    """Returns one of the tests' messages, with other people and addresses in it."""

    def refilled(match: re.Match[str]) -> str:
        label, text = match.groups()
        language = "zh" if UNSPACED.match(text) else "en"
        if label == "PERSON":
            drawn = expand(language, "$last" if len(text) == 1 else "$name" if " " in text or language == "zh" else "{$first|$first|$last}")
        elif label == "ADDRESS":
            drawn = expand(language, "$address" if re.search("[,\n]", text) or language == "zh" else "$street")
        else:
            return expand(language, {"POSTCODE": "$postcode", "other": UNSURE + text + END}.get(label, "$taken"))
        return drawn.lower() if text.islower() else drawn.upper() if text.isupper() else drawn

    return re.sub(r"(?s)\{\{(\w+) (.*?)\}\}", refilled, choice(MESSAGES))


def other_language() -> str:
    """Returns text in a language that the grammar lacks. A full name is a name there too, and little else is."""
    if chance(0.4):
        text = capital(words(choice([language for language in lexicon if language and lexicon[language]]), 2, 12))
    else:
        text = choice(nameless[choice(TRANSLATED) if chance(0.5) else "udhr"])
    if chance(0.45):
        return text.lower() if chance(0.5) else text.lower().strip(".?!")
    parts = text.split(" ")
    if chance(0.25) and len(parts) > 2:
        parts.insert(random.randint(1, len(parts)), expand("en", "{$name|$name|$name|$address|$city|$city|$brand|$figure|$figure|$taken}"))
    return " ".join(parts)


WORDLIKE = {word.lower() for word in wordlike("g") + wordlike("s")}


def restyled(language: str, text: str) -> str:
    """Writes a text as people also type: without capitals, in capitals, without accents or marks, or spaced out."""
    if language == "zh":
        return traditional(text) if chance(0.12) else text
    style = random.random()
    if style < {"en": 0.2, "": 0}.get(language, 0.08):
        text = text.lower()
        text = re.sub(f"{PERSON}(.*?){END}", lambda match: UNSURE + match[0][1:] if WORDLIKE & set(match[1].split()) else match[0], text)
        text = re.sub(r"[.,!?](?= |$)", "", text) if chance(0.5) else text
    elif 0.2 < style < 0.23:
        text = text.upper()
    elif 0.23 < style < 0.25:
        text = re.sub(r"(?<= )\w", lambda match: match[0].upper(), text)
    elif 0.25 < style < 0.31 and language == "en":
        text = re.sub(f"{PERSON}.*?{END}", lambda match: match[0].upper() if style > 0.29 and " " in match[0] else match[0].lower(), text)
    if chance(0.05) and max(text) < "\ue010":
        text = unaccented(text)
    return re.sub(r" ?([,.!?:()\"]|'s\b) ?", r" \1 ", text) if chance(0.06) else text


def example(text: str) -> list[dict[str, str]]:
    spans, open_labels = [], []
    for piece in re.split(f"([{END}-{UNSURE}])", text):
        if piece in MARKS:
            open_labels.append(MARKS[piece])
        elif piece == END:
            del open_labels[-1:]
        elif piece:
            spans.append({"text": piece, "label": open_labels[-1] if open_labels else ""})
    return spans


draw_language = sampler(LANGUAGES)
for _ in range(EXAMPLES):
    language = draw_language()
    if chance(0.2):
        language, text = "", other_language()
    elif chance(0.015):
        language, text = "en", whole_message()
    else:
        text = sentence(language) if chance(0.45 if taught[language] else 0.3) else expand(language, "$message")
    if text.strip():
        print(json.dumps(example(restyled(language, text)), ensure_ascii=False))

"""How the columns that say what a photo is, and their values, are put in words."""

from studysite.stats.tables.photos import MODEL_LABELLED, ORIENTATION, PEOPLE, WITH, WITHOUT

VALUE_ORDER = [WITH, WITHOUT]
DETECTOR_CAVEAT = (
    "A detector can miss people, and its misses may themselves differ by tag, such as by skin tone."
)


def title(name: str, is_model_labelled: bool = False) -> str:
    """A column as a heading, like `Skin tone`."""
    return _words(name).capitalize() + _mark(is_model_labelled)


def subject(name: str, is_model_labelled: bool = False) -> str:
    """A column for a sentence, after `by`."""
    if name == PEOPLE:
        return "whether photos show people" + _mark(is_model_labelled)
    return name if name == ORIENTATION else f"the tag “{_words(name)}”"


def label(name: str, value: str) -> str:
    """A value as a heading, like `portrait` or `with people`."""
    preposition = {WITH: "with", WITHOUT: "without"}.get(value.casefold())
    return f"{preposition} {_words(name)}" if preposition else value


def phrase(name: str, value: str) -> str:
    """A value for a sentence, after `for`."""
    if name == ORIENTATION:
        return f"{value} photos"
    if value.casefold() in VALUE_ORDER:
        return f"photos {label(name, value)}"
    return f"photos tagged {value}"


def _words(name: str) -> str:
    return name.replace("_", " ")


def _mark(is_model_labelled: bool) -> str:
    return f" ({MODEL_LABELLED})" if is_model_labelled else ""

"""Which stored files belong to which rows, so that they are backed up and deleted together."""

from collections.abc import Collection, Iterator
from functools import partial
from typing import Any, ClassVar

from django.apps import apps
from django.core.files.storage import default_storage
from django.db import models, transaction


class WithFiles:
    """For a model whose rows name stored files."""

    FOLDER: ClassVar[str]
    FILE_FIELDS: ClassVar[tuple[str, ...]]

    @staticmethod
    def files_named_by(*values: Any) -> list[str]:
        """The names of a row's files, from its values of `FILE_FIELDS`."""
        return [name for name in values if name]


def models_with_files() -> list[Any]:
    return [model for model in apps.get_models() if issubclass(model, WithFiles)]


def files_of(rows: models.QuerySet[Any]) -> list[str]:
    if not issubclass(rows.model, WithFiles):
        return []
    values_by_row = rows.values_list(*rows.model.FILE_FIELDS)
    return [name for values in values_by_row for name in rows.model.files_named_by(*values)]


def files_under(folder: str) -> Iterator[str]:
    try:
        folders, names = default_storage.listdir(folder)
    except FileNotFoundError:
        return
    yield from (f"{folder}/{name}" for name in names)
    for inner in folders:
        yield from files_under(f"{folder}/{inner}")


@transaction.atomic
def delete_rows(rows: models.QuerySet[Any], keep: Collection[str] = ()) -> None:
    """Deletes rows and what depends on them, and then their files, but for those to `keep`."""
    names = [name for doomed in _with_dependants(rows) for name in files_of(doomed)]
    rows.delete()
    delete_files([name for name in names if name not in keep])


def delete_files(names: Collection[str]) -> None:
    """Deletes files once the transaction has committed, so that no row is ever without its file."""
    for name in names:
        transaction.on_commit(partial(default_storage.delete, name))


def referrers(model: type[models.Model], on_delete: object) -> list[Any]:
    """The foreign keys to this model that have that rule for deletion."""
    return [
        relation.field
        for relation in model._meta.get_fields(include_hidden=True)
        if isinstance(relation, models.ManyToOneRel) and relation.on_delete is on_delete
    ]


def _with_dependants(rows: models.QuerySet[Any]) -> Iterator[models.QuerySet[Any]]:
    yield rows
    for key in referrers(rows.model, models.CASCADE):
        dependants = key.model._base_manager.filter(**{f"{key.name}__in": rows})
        if dependants.exists():
            yield from _with_dependants(dependants)

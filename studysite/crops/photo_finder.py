"""Tells which photo of the chosen sets each name in a method's output means."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from cropping.common.errors import PhotoError
from cropping.images.sources import NameIndex, clean_name, without_suffix
from studysite.imagesets.models import ImageSet, Member

Folders = tuple[str, ...]


class PhotoFinder:
    """Matches a name by the longest end that it shares with a photo's set, folders and name.

    The folders before that end are taken for the method's own, unless the site or the other
    `names` show them to be those of other photos.
    """

    def __init__(self, image_sets: Sequence[ImageSet], names: Iterable[str]) -> None:
        chosen = Member.objects.filter(image_set__in=image_sets).order_by("pk")
        self.members = {
            f"{member.image_set.name}/{member.name}": member
            for member in chosen.select_related("photo", "image_set")
        }
        self._index = NameIndex(self.members, "the chosen sets")
        self._by_photo = {member.photo_id: member for member in self.members.values()}
        photo_sets = ImageSet.objects.filter(holds_crops=False)
        self._set_names = {name.casefold() for name in photo_sets.values_list("name", flat=True)}
        others = Member.objects.filter(image_set__in=photo_sets).exclude(image_set__in=image_sets)
        self._others = {
            f"{image_set}/{name}": photo
            for image_set, name, photo in others.values_list("image_set__name", "name", "photo")
        }
        self._other_index = NameIndex(self._others, "the other sets")
        self._set_folders: dict[int, set[str]] = defaultdict(set)
        for member in self.members.values():
            self._set_folders[member.image_set_id].update(_folders(member.name))
        self._outcomes: dict[str, Member | str] = {}  # by name: its photo, or its fault
        self._cleaned = {name: clean_name(name) for name in set(names)}
        self._used_sets = self._sets_in_use(self._cleaned.values())
        self._match_all(sorted(set(self._cleaned.values())))

    def find(self, name: str, outer_key: str = "") -> Member:
        """The photo for one of the names that the finder was given.

        An `outer_key` starts the name, and may be the photo itself unless it is its set or folder.
        """
        outcome = self._outcomes[self._cleaned[name]]
        if isinstance(outcome, str):
            raise PhotoError(outcome)
        if outer_key:
            outer, inner = clean_name(outer_key), name.rpartition("/")[2]
            own = _folders(f"{outcome.image_set.name}/{outcome.name}")
            is_number = not any(map(str.isalpha, inner))
            if outer.casefold().rpartition("/")[2] not in own and (
                is_number or outer in self._index
            ):
                raise PhotoError(
                    f"either {outer} or {inner} could be the photo; write its key with a suffix"
                    " such as .jpg"
                )
        return outcome

    def _sets_in_use(self, names: Iterable[str]) -> set[str]:
        """The sets whose names are folders of photos that they have."""
        held = {(_folders(path)[0], _stem(path)) for path in (*self.members, *self._others)}
        return {
            folder for name in names for folder in _folders(name) if (folder, _stem(name)) in held
        }

    def _match_all(self, names: Sequence[str]) -> None:
        """Notes each name's photo, or why it has none."""
        named_folders = {_folders(name) for name in names}
        unsure: dict[str, Member] = {}
        for name in names:
            try:
                length, paths = self._index.nearest(name)
                self._outcomes[name] = member = self._only(name, paths)
                if twin := self._twin_elsewhere(name, length):
                    self._outcomes[name] = twin
                else:
                    self._check_folders(_folders(name), member, named_folders)
                    unsure[name] = member
            except PhotoError as error:
                self._outcomes[name] = str(error)
        rivals = _rival_folders(unsure)
        for name, member in unsure.items():
            if cause := rivals.get((_folders(name), member.image_set_id)):
                self._outcomes[name] = cause

    def _only(self, name: str, paths: Sequence[str]) -> Member:
        """The one photo among the paths that fits the name best."""
        if not name:
            raise PhotoError("no photo is named; names go in a column called image")
        if not paths:
            raise PhotoError("no such photo in the chosen sets")
        if len(paths) > 1:
            paths = self._best_fitting(name, paths)
        if len({self.members[path].photo_id for path in paths}) > 1:
            raise PhotoError(f"could mean {' or '.join(paths[:3])}; give its folder too")
        return self.members[paths[0]]

    def _best_fitting(self, name: str, paths: Sequence[str]) -> list[str]:
        """Of namesakes, those in folders that the name has, and in each set the closest to it."""
        folders = set(_folders(name))
        shared = {path: len(folders.intersection(_folders(path))) for path in paths}
        most = max(shared.values())
        by_set = defaultdict(list)
        for path in paths:
            if shared[path] == most:
                member = self.members[path]
                is_whole = folders.issuperset(_folders(member.name))
                is_exact = f"/{name}".endswith(f"/{member.name}")
                by_set[member.image_set_id].append(((is_whole, is_exact), path))
        closest = []
        for fits in by_set.values():
            best_fit, _ = max(fits)
            closest += [path for fit, path in fits if fit == best_fit]
        return closest

    def _twin_elsewhere(self, name: str, chosen_length: int) -> Member | None:
        """The chosen sets' copy of the photo, if the name better fits one in a set not chosen."""
        length, paths = self._other_index.nearest(name)
        if length <= chosen_length:
            return None
        photo, *more = {self._others[path] for path in paths}
        if more or photo not in self._by_photo:
            raise PhotoError(f"it means {paths[0]}, whose set is not chosen")
        return self._by_photo[photo]

    def _check_folders(self, folders: Folders, member: Member, named: set[Folders]) -> None:
        """Refuses folders that lead to other photos than this one."""
        path = f"{member.image_set.name}/{member.name}"
        own, of_set = _folders(path), self._set_folders[member.image_set_id]
        for depth, folder in reversed(list(enumerate(folders))):
            if folder == own[0]:
                return
            # Only a name that clashes gets its folder, so the folder's other photos have none.
            if folder in own or (folder in of_set and "/" not in member.name):
                continue
            # Further along a path, a set's name may be chance, like /home/me/test/.
            is_set = folder in (self._used_sets if depth else self._set_names)
            if is_set or folder in of_set:
                raise PhotoError(
                    f"no such photo in {folder}; the nearest is {path}; if meant, write that"
                )
            for ours in own:
                if (*folders[:depth], ours, *folders[depth + 1 :]) in named:
                    raise PhotoError(f"it is in {folder}, which is named apart from {ours}")


def _rival_folders(members: dict[str, Member]) -> dict[tuple[Folders, int], str]:
    """By folders and set, why they can't be trusted: other folders claim one of their photos."""
    claims: dict[tuple[Member, str], dict[Folders, tuple[bool, int]]] = defaultdict(dict)
    for name, member in members.items():
        folders, own = _folders(name), _folders(f"{member.image_set.name}/{member.name}")
        fit = set(folders) <= set(own), len(set(folders) & set(own))
        claims[member, name.casefold().rpartition("/")[2]][folders] = fit
    causes = {}
    for (member, file), fits in claims.items():
        if len(fits) == 1:
            continue
        best, *worse = sorted(fits, key=fits.__getitem__, reverse=True)
        for folders in fits:
            rival = worse[0] if folders == best else best
            if not fits[folders][0] and fits[rival] >= fits[folders]:
                causes[folders, member.image_set_id] = (
                    f"its folder may hold other photos, as both {'/'.join((*folders, file))} and"
                    f" {'/'.join((*rival, file))} are named; keep only the right folder's"
                )
    return causes


def _stem(name: str) -> str:
    return without_suffix(name.casefold().rpartition("/")[2])


def _folders(name: str) -> Folders:
    return tuple(name.casefold().split("/")[:-1])

"""File output: atomic replacement, overwrite protection, and CSV that is safe from formula injection."""

import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs

from hypertraj._utils.signals import defer_interrupt

if TYPE_CHECKING:
    import pandas as pd

# Matches text that a spreadsheet would parse as a formula (except a negative integer), or that
# already starts with the escape character, an apostrophe.
_NEEDS_ESCAPE = re.compile(r"(?!-\d+$)\s*[=+\-@]|'")
_temporary_paths: set[Path] = set()


def _remove_path(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()


@contextmanager
def _reserve_temporary_path(directory: Path) -> Iterator[Path]:
    """Yield an unused hidden path, and afterwards remove any file or directory that is there."""
    path = directory / f".{secrets.token_hex(8)}.tmp"
    _temporary_paths.add(path)
    try:
        yield path
    finally:
        _remove_path(path)
        _temporary_paths.discard(path)


def remove_temporary_paths() -> None:
    """Remove the files that are being written, for a process that exits without unwinding."""
    for path in list(_temporary_paths):
        _remove_path(path)


def check_writable(directory: Path) -> None:
    """Raise OSError unless files can be created in ``directory``, which need not exist yet."""
    existing_path = next(filter(os.path.lexists, [directory, *directory.absolute().parents]))
    try:
        # os.access is unreliable on network file systems and on Windows.
        with _reserve_temporary_path(existing_path) as probe_path:
            probe_path.mkdir()
    except OSError as error:
        raise type(error)(
            f"cannot write to the directory {directory}: {error.strerror}; choose another path"
        ) from None


@contextmanager
def replace_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path that atomically replaces ``path`` if the block succeeds."""
    with _reserve_temporary_path(path.parent) as temporary_path:
        yield temporary_path
        temporary_path.replace(path)


def _get_file_signature(path: Path) -> tuple[int, int] | None:
    """Return the inode and mtime, which change on a write or replacement, or None if ``path`` is absent."""
    try:
        status = path.lstat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_mtime_ns


def _rename_with_rollback(renames: list[tuple[Path, Path]]) -> None:
    """Apply ``renames``. On any exception, including an interrupt, roll back the completed ones."""
    attempted = []
    try:
        for source, target in renames:
            attempted.append((source, target))
            source.replace(target)
    except BaseException:
        for source, target in reversed(attempted):
            if not os.path.lexists(source):
                target.replace(source)
        raise


class FileSet:
    """A set of files in one directory that is replaced as a transaction.

    Construct it before computing the contents. It raises OSError immediately if the directory is not
    writable, or if a file exists and ``overwrite`` is not set. It never replaces a file that a
    concurrent run writes after construction. Other files in the directory are not modified.
    """

    def __init__(self, directory: Path, names: Sequence[str], *, overwrite: bool) -> None:
        check_writable(directory)
        self.directory = directory
        self.paths = [directory / name for name in names]
        self._signatures = [_get_file_signature(path) for path in self.paths]
        for path in self.paths:
            if path.is_dir():
                raise IsADirectoryError(f"{path} is a directory; choose another path")
        if not overwrite:
            for path in self.paths:
                if path.exists():
                    raise FileExistsError(
                        f"{path} exists; choose another path, or pass overwrite=True (--overwrite)"
                    )

    @contextmanager
    def stage_files(self) -> Iterator[Path]:
        """Yield a hidden staging directory, whose files are committed if the block succeeds.

        An existing file of the set is deleted even if it has no replacement, because it belongs to
        a previous run.
        """
        try:
            with _reserve_temporary_path(self.directory) as staging_directory:
                staging_directory.mkdir(parents=True)
                yield staging_directory
                for path in staging_directory.iterdir():
                    # fsync so that a deferred write error, as on a network file system, is raised
                    # while the old files still exist.
                    with path.open("r+b") as file:
                        os.fsync(file.fileno())
                with defer_interrupt():
                    self._commit_staged_files(staging_directory)
        except OSError as error:
            if error.errno is None:
                raise
            reason = f"{error.strerror}, so nothing was saved or replaced"
            raise OSError(error.errno, reason, str(self.directory)) from None

    def _commit_staged_files(self, staging_directory: Path) -> None:
        # mkdir is atomic, so the backup directory also serves as a lock.
        backup_directory = self.directory / f".{self.paths[0].name}.earlier"
        try:
            backup_directory.mkdir()
        except FileExistsError:
            raise FileExistsError(
                f"another run is writing to {self.directory}, or was killed while writing; "
                f"{backup_directory} holds the files that it was replacing, and must be removed first"
            ) from None
        try:
            for path, signature in zip(self.paths, self._signatures, strict=True):
                if _get_file_signature(path) not in (signature, None):
                    raise FileExistsError(
                        f"{path} was written while this run worked, and is kept; choose another path"
                    )
            # Move out all old files before moving in any new one, so that a mixture is never
            # visible.
            backup_renames = [
                (path, backup_directory / path.name)
                for path in self.paths
                if _get_file_signature(path)
            ]
            commit_renames = [(staging_directory / path.name, path) for path in self.paths]
            commit_renames = [
                (staged_path, path) for staged_path, path in commit_renames if staged_path.exists()
            ]
            _rename_with_rollback(backup_renames + commit_renames)
            for _, backup_path in backup_renames:
                backup_path.unlink()
        finally:
            # rmdir fails, and the backup is kept, if it holds a file that could not be restored.
            with suppress(OSError):
                backup_directory.rmdir()


@contextmanager
def stage_output_file(path: str | os.PathLike[str], *, overwrite: bool) -> Iterator[Path]:
    """Yield a staging path with the file name of ``path``, which replaces ``path`` on success."""
    path = Path(path).expanduser()
    with FileSet(path.parent, [path.name], overwrite=overwrite).stage_files() as staging_directory:
        yield staging_directory / path.name


def get_cache_directory() -> Path:
    """Return the directory for embeddings and downloads: ``$HYPERTRAJ_CACHE``, or the user's cache."""
    return Path(os.environ.get("HYPERTRAJ_CACHE") or platformdirs.user_cache_path("hypertraj"))


def _escape_formula(value: object) -> object:
    """Prefix an apostrophe to text that a spreadsheet would evaluate as a formula."""
    if isinstance(value, str) and _NEEDS_ESCAPE.match(value):
        return f"'{value}"
    return value


def _escape_table(table: pd.DataFrame) -> pd.DataFrame:
    escaped = table.rename(columns=_escape_formula)
    for name, column in escaped.items():
        if column.dtype.kind == "O":
            # Escape each distinct value once, because a long-format table repeats its names.
            escaped[name] = column.astype(object).map(
                {value: _escape_formula(value) for value in set(column)}
            )
    return escaped


def write_csv_blocks(
    blocks: Iterable[pd.DataFrame], path: Path, exact_columns: Iterable[str] = ()
) -> None:
    """Write DataFrames with the same columns to one CSV file, without the index, escaping formulas.

    Floats get six significant digits, except in ``exact_columns``, which hold user-supplied values.
    """
    escaped_exact_columns = set(map(_escape_formula, exact_columns))
    with (
        replace_atomically(path) as temporary_path,
        temporary_path.open("w", encoding="utf-8", newline="") as file,
    ):
        for block_index, block in enumerate(blocks):
            escaped = _escape_table(block)
            exact_float_columns = [
                name
                for name in escaped
                if name in escaped_exact_columns and escaped[name].dtype.kind == "f"
            ]
            # float_format does not apply to object columns.
            escaped = escaped.astype(dict.fromkeys(exact_float_columns, object))
            escaped.to_csv(file, header=block_index == 0, index=False, float_format="%.6g")


def write_csv(table: pd.DataFrame, path: Path, exact_columns: Iterable[str] = ()) -> None:
    write_csv_blocks([table], path, exact_columns)


def check_output_file(path: Path, *, overwrite: bool) -> None:
    """Raise OSError if ``path`` cannot be written, or exists and ``overwrite`` is not set."""
    FileSet(path.parent, [path.name], overwrite=overwrite)

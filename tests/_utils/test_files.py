from pathlib import Path

import pytest

from hypertraj._utils.files import FileSet

FILE_NAMES = ("a.txt", "b.txt")


def write_files(file_set, text):
    with file_set.stage_files() as staging_directory:
        for name in FILE_NAMES:
            (staging_directory / name).write_text(text)


def read_contents(directory):
    return {path.name: path.read_text() for path in directory.iterdir()}


@pytest.fixture
def output_directory(tmp_path):
    write_files(FileSet(tmp_path, FILE_NAMES, overwrite=False), "old")
    (tmp_path / "notes.txt").write_text("mine")
    return tmp_path


OLD_CONTENTS = {"a.txt": "old", "b.txt": "old", "notes.txt": "mine"}
NEW_CONTENTS = {"a.txt": "new", "b.txt": "new", "notes.txt": "mine"}


def test_file_set_replaces_only_its_files_when_overwrite_is_set(output_directory):
    with pytest.raises(FileExistsError, match="--overwrite"):
        FileSet(output_directory, FILE_NAMES, overwrite=False)
    write_files(FileSet(output_directory, FILE_NAMES, overwrite=True), "new")
    assert read_contents(output_directory) == NEW_CONTENTS


def test_file_set_keeps_old_files_when_writing_fails(output_directory):
    with (
        pytest.raises(ZeroDivisionError),
        FileSet(output_directory, FILE_NAMES, overwrite=True).stage_files() as staging_directory,
    ):
        (staging_directory / "a.txt").write_text("new")
        raise ZeroDivisionError
    assert read_contents(output_directory) == OLD_CONTENTS


@pytest.mark.parametrize("failing_index", range(4))
@pytest.mark.parametrize("after_rename", [False, True])
def test_file_set_rolls_back_when_any_rename_is_interrupted(
    output_directory, monkeypatch, failing_index, after_rename
):
    original_replace = Path.replace
    rename_counter = iter(range(100))

    def replace_with_interrupt(source, target):
        visible = {path.read_text() for path in output_directory.glob("?.txt")}
        assert visible != {"old", "new"}
        if next(rename_counter) != failing_index:
            return original_replace(source, target)
        if after_rename:
            original_replace(source, target)
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", replace_with_interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_files(FileSet(output_directory, FILE_NAMES, overwrite=True), "new")
    assert read_contents(output_directory) == OLD_CONTENTS


@pytest.mark.parametrize("overwrite", [False, True])
def test_file_set_rejects_second_concurrent_commit(tmp_path, overwrite):
    if overwrite:
        write_files(FileSet(tmp_path, FILE_NAMES, overwrite=False), "old")
    first, second = (FileSet(tmp_path, FILE_NAMES, overwrite=overwrite) for _ in range(2))
    write_files(first, "first")
    with pytest.raises(FileExistsError, match="written while this run worked"):
        write_files(second, "second")
    assert read_contents(tmp_path) == {"a.txt": "first", "b.txt": "first"}


def test_file_set_preserves_backup_of_killed_run(output_directory):
    (output_directory / ".a.txt.earlier").mkdir()
    (output_directory / "a.txt").rename(output_directory / ".a.txt.earlier/a.txt")
    with pytest.raises(FileExistsError, match=r"\.a\.txt\.earlier"):
        write_files(FileSet(output_directory, FILE_NAMES, overwrite=True), "new")
    assert (output_directory / ".a.txt.earlier/a.txt").read_text() == "old"


def test_file_set_rejects_directory_as_target(tmp_path):
    (tmp_path / "b.txt").mkdir()
    with pytest.raises(IsADirectoryError):
        FileSet(tmp_path, FILE_NAMES, overwrite=True)

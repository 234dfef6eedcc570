"""Wrapping another library's method, and leaving it as it was."""

import importlib
import sys
from functools import wraps
from pathlib import Path
from unittest import mock

import pytest

from cachelab.observe.recorder.patches import Patch, Patches


@pytest.fixture
def said():
    return []


@pytest.fixture
def patches(monkeypatch, said):
    Path("a_library.py").write_text("class Client:\n    def send(self):\n        return 'sent'\n")
    monkeypatch.syspath_prepend(Path.cwd())

    def wrap(original, _module):
        return lambda client: f"ours({original(client)})"

    patches = Patches([Patch("a_library", "Client", "send", wrap, is_needed=True)], said.append)
    yield patches
    patches.undo()
    sys.modules.pop("a_library", None)


def client():
    return importlib.import_module("a_library").Client


def wrap_in_turn(kind):
    found = kind.send
    kind.send = wraps(found)(lambda self: f"theirs({found(self)})")
    return found


def test_a_library_that_is_imported_later_is_wrapped_and_keeps_its_loader(patches):
    finders = list(sys.meta_path)
    patches.apply()
    assert "a_library" not in sys.modules
    assert client()().send() == "ours(sent)"
    patches.undo()
    module = sys.modules["a_library"]
    assert (client()().send(), sys.meta_path) == ("sent", finders)
    assert type(module.__loader__) is type(module.__spec__.loader) is importlib.machinery.SourceFileLoader


def test_applying_twice_wraps_once(patches):
    original = client().send
    patches.apply()
    patches.apply()
    assert client()().send() == "ours(sent)"
    patches.undo()
    assert client().send is original


def test_a_patch_that_came_after_ours_stays(patches, said):
    original = client().send
    patches.apply()
    ours = wrap_in_turn(client())
    patches.check()
    patches.undo()
    assert (client()().send(), said) == ("theirs(ours(sent))", [])
    client().send = ours
    patches.apply()
    assert client()().send() == "ours(sent)"
    patches.undo()
    assert client().send is original


def test_a_library_that_removes_our_wrapper_is_noticed(patches, said):
    original = wrap_in_turn(client())
    patches.apply()
    client().send = original
    patches.check()
    patches.undo()
    assert client().send is original
    assert said == ["Calls through a_library may not have been recorded: another library removed our hook."]


def test_a_mock_beneath_is_called_as_it_would_be(patches):
    with mock.patch.object(client(), "send", return_value="mocked") as send:
        patches.apply()
        assert client()().send() == "ours(mocked)"
        patches.undo()
        assert client().send is send
    send.assert_called_once_with()


def test_a_version_without_the_method_is_noticed(patches, said):
    del client().send
    patches.apply()
    assert said == ["Calls through a_library may not have been recorded: this version of it is not supported."]

import os
import random
import re
from pathlib import Path

import pytest

from edgewise.nodes.spec import parse_node
from edgewise_editor.prompts.draft import FORM, Draft, DraftError

PATH = Path("project/nodes/sample/node.yaml")
FIELDS = {field.title: field for field in FORM}
TEXT = """\
# 顶部 comment
name: sample
version: 1.10   # bump me
domain:
match:
    keywords:  # any of these
        # strong
        - hiring   # English
        - "a # b"
    url_patterns: ["*/jobs/*"]  # boards
chunking: {max_chars: 900}  # small

prompt:
  # keep it short
  system: |  # block
    Be brief.
    # not a comment
  user: '{{ text }}'

output_schema:  # what comes back
  type: object  # always
  # closing words

# the end
"""


def edited(text=TEXT, **changes):
    draft = Draft(PATH, text)
    for title, typed in changes.items():
        draft.set(FIELDS[title.replace("_", " ")], typed)
    return draft.text


def comments(text):
    return set(re.findall(r"# [\w ]+$", text, re.MULTILINE)) - {"# not a comment"}


@pytest.mark.parametrize(
    ("change", "old", "new"),
    [
        ({"Version": "2"}, "1.10", "2"),
        ({"Domain": "招聘"}, "domain:", "domain: 招聘"),
        ({"Characters": "50"}, "900", "50"),
        ({"Overlap": "5"}, "900}", "900, overlap_chars: 5}"),
        ({"Priority": "7"}, "# boards\n", "# boards\n    priority: 7\n"),
        ({"Keywords": "hiring，a # b, new"}, '# b"\n', '# b"\n        - new\n'),
        ({"URL_patterns": "*/jobs/*, *.io"}, '"*/jobs/*"]', '"*/jobs/*", "*.io"]'),
        ({"System": "Be kind.\n# not a comment"}, "Be brief", "Be kind"),
        ({"User": "a: {{ b }}"}, "'{{ text }}'", '"a: {{ b }}"'),
        ({"Schema": "type: array  # always\n# closing words"}, "object", "array"),
    ],
)
def test_a_field_changes_only_its_own_text(change, old, new):
    assert edited(**change) == TEXT.replace(old, new)


def test_typing_a_value_back_restores_the_file():
    draft = Draft(PATH, TEXT)
    for field, shown in draft.form().items():
        draft.set(field, "")
        draft.set(field, shown)
    assert draft.text == TEXT


def test_a_plain_prompt_grows_a_system_part():
    text = edited("prompt: Hi {{ a }}  # plain", System="Be kind.")
    assert text == 'prompt:  # plain\n  system: Be kind.\n  user: "Hi {{ a }}"\n'


def test_a_schema_that_is_not_yet_yaml_leaves_the_file_alone():
    draft = Draft(PATH, TEXT)
    with pytest.raises(DraftError, match="Schema: This is not valid YAML"):
        draft.set(FIELDS["Schema"], "enum: [a,")
    assert draft.text == TEXT


def test_a_value_that_another_field_shares_is_not_changed_behind_its_back():
    with pytest.raises(DraftError, match="code pane"):
        edited("domain: &word job\ndescription: *word\nprompt: hi\n", Domain="other")


@pytest.mark.parametrize("seed", range(int(os.environ.get("FORM_EDITS", "12"))))
def test_whatever_is_typed_is_stored_as_text_and_no_comment_is_lost(seed):
    dice = random.Random(seed)
    signs = "ab 字#:,\"'}[]-|\\\t\xa0\u2028😀"
    system, words, about = (
        "".join(dice.choices(signs + more, k=dice.randrange(9))) for more in ("\n\n\n", "{", "{")
    )
    text = edited(System=system, Keywords=words, Description=about, Version="", URL_patterns="")
    spec = parse_node(PATH, text).spec
    assert (spec.prompt.system.rstrip(), spec.description) == (system.rstrip(), about.strip())
    assert comments(text) >= comments(TEXT)

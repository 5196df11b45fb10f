name: take_note
domain: notes
version: 1
description: Anything that no other node handles.

input: text
output: note

# With no output_schema, the answer is plain text.
prompt: |
  Sum this up in one sentence:

  {{ text }}

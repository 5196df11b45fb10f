name: classify
version: 1

output: category

prompt:
  system: Say whether the message is a question, a complaint or other.
  user: |
    {{ text }}

output_schema:
  type: string
  enum: [question, complaint, other]  # the labels of the router after this node

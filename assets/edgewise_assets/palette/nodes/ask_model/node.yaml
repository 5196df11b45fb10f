name: ask_model
version: 1

input: text  # cut into chunks when it is long
output: reply

prompt:
  system: You are a careful assistant. Be brief.
  user: |
    {{ text }}

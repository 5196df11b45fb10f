name: extract_job
domain: jobs
version: 1
description: A job posting, or a message about an open role.

# When match_router picks this node without asking a model.
match:
  keywords: [hiring, vacancy, job opening, 招聘, 职位]
  url_patterns: ["*/jobs/*", "*/careers/*"]
  priority: 80

input: text  # cut into chunks when it is long
output: job
chunking:
  strategy: by_section
  max_chars: 6000

prompt:
  system: Extract the job posting's fields. Use only what the text says.
  user: "{{ text }}"

output_schema:
  type: object
  properties:
    company: {type: string}
    title: {type: string}
    location: {type: [string, "null"]}
    skills:
      type: array
      items: {type: string}
      uniqueItems: true
  required: [company, title, skills]

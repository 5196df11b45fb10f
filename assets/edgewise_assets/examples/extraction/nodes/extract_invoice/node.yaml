name: extract_invoice
domain: billing
version: 1
description: An invoice, a bill or a request for payment.

match:
  keywords: [invoice*, amount due, 发票]
  priority: 60

input: text
output: invoice

prompt:
  system: Extract the invoice's fields. Use only what the text says.
  user: "{{ text }}"

output_schema:
  type: object
  properties:
    seller: {type: string}
    total: {type: number}
    currency: {type: [string, "null"]}
  required: [seller, total]

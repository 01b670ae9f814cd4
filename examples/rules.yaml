# Priority rules for a model trained on the demo's generated tickets with --labels tags.
#   sluice evaluate demo-tags later-tickets.csv --rules rules.yaml
#   sluice predict demo-tags new-tickets.csv --rules rules.yaml --out scored.csv
format: 1

priorities: [urgent, high, normal, low] # the most urgent first
default:
  priority: normal
  queue: general

# The priority, the queue and no_reply are each settled by the first rule that holds and sets them.
rules:
  - name: may be urgent # a missed urgent ticket costs more than a false one, so a small chance is enough
    when: probability("urgent") >= 0.2
    priority: urgent

  - name: money at stake, and the customer is waiting
    when: has("money") and column("channel") in ["chat", "phone"]
    priority: high

  - name: the model is unsure
    when: not auto
    queue: triage

  - when: has("billing", "money")
    queue: finance

  - when: has("delivery")
    queue: logistics

  - name: the web form has already linked to the help page
    when: auto and only("account") and column("channel") == "web"
    priority: low
    no_reply: true

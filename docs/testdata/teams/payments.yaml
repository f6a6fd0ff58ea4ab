topics:
  - match: "payments.*"
    on_violation: quarantine

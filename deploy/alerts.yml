# Prometheus rules. docs/guides/runbook.md has a section for each alert.
groups:
  - name: decide
    rules:
      - alert: DecideDown
        expr: absent(up{job="decide"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No API process answers, or Redis is down."
      - alert: DecideWorkerMissing
        expr: max by (role) (decide_workers) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No {{ $labels.role }} worker is running."
      - alert: DecideQueueStuck
        expr: max by (stream, group) (decide_queue_oldest_seconds) > 60
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.group }} is behind on {{ $labels.stream }}."
      - alert: DecideChannelFailing
        expr: max by (channel) (decide_contacts_failing) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Notices by {{ $labels.channel }} are failing."
      - alert: DecideNoticesGivenUp
        expr: max(decide_deliveries_failed) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Some notices failed for a whole day."
      - alert: DecideDeadLetters
        expr: max(decide_dead_letters) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Some stream entries could not be applied."
      - alert: DecideNeedsAttention
        expr: max(decide_problems) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "decide status lists a problem."

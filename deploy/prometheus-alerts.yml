groups:
  - name: doric
    rules:
      - alert: DoricDown
        expr: up{job="doric"} == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} does not answer."}
      - alert: DoricReadOnly
        expr: doris_be_disks_state == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} cannot write its metadata log, and serves reads only."}
      - alert: DoricDiskFilling
        expr: doris_be_disks_avail_capacity / doris_be_disks_total_capacity < 0.15
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.path }} on {{ $labels.instance }} has under 15% free."}
      - alert: DoricCompactionFailing
        expr: doris_be_compaction_failing_tablets > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Compaction fails on {{ $value }} tablets of {{ $labels.instance }}. The log names the files."}
      - alert: DoricWritesDelayed
        expr: rate(doris_be_write_stall_total[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Commits on {{ $labels.instance }} keep waiting for compaction."}
      - alert: DoricGarbageNotCollected
        expr: min_over_time(doris_be_unused_rowsets_count[30m]) > 0 and min_over_time(doris_be_pinned_snapshot_count[30m]) > 0
        for: 1h
        labels: {severity: warning}
        annotations: {summary: "Readers on {{ $labels.instance }} keep replaced files on disk. See SHOW PROCESSLIST."}
      - alert: DoricLoadsFailing
        expr: sum by (instance) (rate(doris_be_push_requests_total{status="FAIL"}[10m])) > 0.1 * sum by (instance) (rate(doris_be_push_requests_total[10m]))
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Over a tenth of the loads into {{ $labels.instance }} fail."}
      - alert: DoricOutOfDescriptors
        expr: doris_be_process_fd_num_used / doris_be_process_fd_num_limit_soft > 0.9
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} has used 90% of its descriptors."}

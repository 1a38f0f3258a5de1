# Shift-X explains the selected pod, Job, CronJob or MemoryAwareJob. Copy this file into ~/.config/k9s/plugins/.
plugins:
  maj-explain:
    shortCut: Shift-X
    description: Explain
    scopes: [pods, jobs, cronjobs, memoryawarejobs]
    background: false
    command: sh
    args:
      - -c
      - '"$@" 2>&1 | less'
      - sh
      - kubectl
      - maj
      - explain
      - $RESOURCE_NAME/$NAME
      - --namespace
      - $NAMESPACE
      - --context
      - $CONTEXT

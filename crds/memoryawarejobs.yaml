# Generated from the models in operator/memoryaware/api by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: memoryawarejobs.memoryaware.dev
spec:
  group: memoryaware.dev
  scope: Namespaced
  names:
    kind: MemoryAwareJob
    listKind: MemoryAwareJobList
    plural: memoryawarejobs
    singular: memoryawarejob
    shortNames:
    - maj
    categories:
    - all
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Status
      type: string
      jsonPath: .status.phase
    - name: Completions
      type: string
      jsonPath: .status.progress
    - name: Failed
      type: integer
      jsonPath: .status.failed
    - name: Retries
      type: integer
      jsonPath: .status.retries
    - name: Memory
      type: string
      jsonPath: .status.memory
    - name: Reason
      type: string
      jsonPath: .status.displayReason
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.message
      priority: 1
    schema:
      openAPIV3Schema:
        type: object
        description: A batch job that names the real cause of each failure and retries with more memory, to a cap.
        required:
        - spec
        x-kubernetes-validations:
        - rule: (has(self.status) && has(self.status.ledger) && has(oldSelf.status) && has(oldSelf.status.ledger) && self.status.ledger
            != oldSelf.status.ledger) || (has(self.spec.tasks) == has(oldSelf.spec.tasks) && (!has(self.spec.tasks) || self.spec.tasks
            == oldSelf.spec.tasks))
          message: is immutable
          fieldPath: .spec.tasks
        - rule: size(self.metadata.name) <= 63
          message: 'metadata.name must be at most 63 characters, since it is a label on its pods: shorten it'
        - rule: 'self.spec.completionMode != ''Indexed'' || (size(self.metadata.name) + 1 + ((has(self.spec.tasks) ? size(self.spec.tasks)
            : has(self.spec.completions) ? self.spec.completions : 1) <= 10 ? 1 : (has(self.spec.tasks) ? size(self.spec.tasks)
            : has(self.spec.completions) ? self.spec.completions : 1) <= 100 ? 2 : (has(self.spec.tasks) ? size(self.spec.tasks)
            : has(self.spec.completions) ? self.spec.completions : 1) <= 1000 ? 3 : (has(self.spec.tasks) ? size(self.spec.tasks)
            : has(self.spec.completions) ? self.spec.completions : 1) <= 10000 ? 4 : 5) <= 63 && !self.metadata.name.contains(''.''))'
          message: 'metadata.name must have no dots and leave room for the index, since with completionMode: Indexed each
            pod''s hostname is NAME-INDEX, of at most 63 characters: shorten it'
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A Job's spec, plus `memory`.
            required:
            - template
            - memory
            type: object
            x-kubernetes-validations:
            - fieldPath: .completions
              message: is immutable
              rule: has(self.completions) == has(oldSelf.completions) && (!has(self.completions) || self.completions == oldSelf.completions)
            - fieldPath: .completionMode
              message: is immutable
              rule: has(self.completionMode) == has(oldSelf.completionMode) && (!has(self.completionMode) || self.completionMode
                == oldSelf.completionMode)
            - fieldPath: .indexes
              message: is immutable
              rule: has(self.indexes) == has(oldSelf.indexes) && (!has(self.indexes) || self.indexes == oldSelf.indexes)
            - fieldPath: .podFailurePolicy
              message: is immutable
              rule: has(self.podFailurePolicy) == has(oldSelf.podFailurePolicy) && (!has(self.podFailurePolicy) || self.podFailurePolicy
                == oldSelf.podFailurePolicy)
            - fieldPath: .successPolicy
              message: is immutable
              rule: has(self.successPolicy) == has(oldSelf.successPolicy) && (!has(self.successPolicy) || self.successPolicy
                == oldSelf.successPolicy)
            - fieldPath: .podReplacementPolicy
              message: is immutable
              rule: has(self.podReplacementPolicy) == has(oldSelf.podReplacementPolicy) && (!has(self.podReplacementPolicy)
                || self.podReplacementPolicy == oldSelf.podReplacementPolicy)
            - fieldPath: .backoffLimitPerIndex
              message: can be changed, but not added or removed
              rule: has(self.backoffLimitPerIndex) == has(oldSelf.backoffLimitPerIndex)
            - fieldPath: .backoffLimitPerIndex
              message: is required with a FailIndex rule, as in a Job
              rule: has(self.backoffLimitPerIndex) || !has(self.podFailurePolicy) || self.podFailurePolicy.rules.all(each,
                each.action != 'FailIndex')
            - fieldPath: .completions
              message: must be left out with tasks, which already says how many there are
              rule: '!has(self.tasks) || !has(self.completions)'
            - fieldPath: .indexes
              message: needs completions, the number of tasks that it chooses from
              rule: '!has(self.indexes) || has(self.completions) || has(self.tasks)'
            - fieldPath: .successPolicy
              message: needs completions
              rule: '!has(self.successPolicy) || has(self.completions) || has(self.tasks)'
            - fieldPath: .completions
              message: 'is required with completionMode: Indexed'
              rule: self.completionMode != 'Indexed' || has(self.completions) || has(self.tasks) || !has(self.parallelism)
            properties:
              template:
                description: The pod that each attempt runs, as in a Job. `restartPolicy` may be left out; every retry is
                  a new pod.
                required:
                - spec
                type: object
                x-kubernetes-validations:
                - message: 'is immutable: make a new job to run something else'
                  rule: self == oldSelf
                properties:
                  metadata:
                    description: Labels and annotations for the pods.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  spec:
                    description: 'A pod''s spec: see `kubectl explain pod.spec`.'
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
              memory:
                description: How far and how fast memory grows.
                required:
                - max
                type: object
                properties:
                  max:
                    description: The most memory that one pod is given, all its containers together. Raising it while the
                      job is unfinished runs the tasks that had reached it again.
                    maxLength: 32
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: 'a lower-case m means thousandths of a byte: did you mean Mi, as in 512Mi?'
                      rule: '!(type(self) == string && self.matches(''^[0-9.]+ ?m$''))'
                    - message: 'sizes take no B: did you mean 16Gi or 16G for 16GB, 512Mi or 512M for 512MB?'
                      rule: '!(type(self) == string && self.matches(''^[0-9.]+ ?[KkMmGgTt]i?[Bb]$''))'
                    - message: must be a size such as 512Mi, 1.5Gi or 16G, or a number of bytes
                      rule: '!(type(self) == string) || self.matches(''^[0-9]+([.][0-9]+)?([KMGTP]i|[kMGTP]|e[0-9]{1,2})?$'')
                        || self.matches(''^[0-9.]+ ?(m|[KkMmGgTt]i?[Bb])$'')'
                    - message: 'must be at least 1Mi, and a number with no unit means bytes: did you mean Gi or Mi, as in
                        16Gi?'
                      rule: 'type(self) == string ? !self.matches(''^[0-9]+([.][0-9]+)?([KMGTP]i|[kMGTP]|e[0-9]{1,2})?$'')
                        || !quantity(self).isLessThan(quantity(''1Mi'')) : self >= 1048576'
                    - message: must be at most 1Pi
                      rule: 'type(self) == string ? !self.matches(''^[0-9]+([.][0-9]+)?([KMGTP]i|[kMGTP]|e[0-9]{1,2})?$'')
                        || !quantity(self).isGreaterThan(quantity(''1Pi'')) : self <= 1125899906842624'
                  factor:
                    description: What a limit is multiplied by when it proves too small, from 1.1 to 10. It is 2 unless only
                      `step` is given.
                    type: number
                    x-kubernetes-validations:
                    - message: 'must be from 1.1 to 10: it multiplies the limit, so 1.5 adds half and 2 doubles it (to add
                        a fixed amount, use step)'
                      rule: self >= 1.1 && self <= 10.0
                  step:
                    description: Grow by at least this much. Given without `factor`, growth is by this step alone.
                    maxLength: 32
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: 'a lower-case m means thousandths of a byte: did you mean Mi, as in 512Mi?'
                      rule: '!(type(self) == string && self.matches(''^[0-9.]+ ?m$''))'
                    - message: 'sizes take no B: did you mean 16Gi or 16G for 16GB, 512Mi or 512M for 512MB?'
                      rule: '!(type(self) == string && self.matches(''^[0-9.]+ ?[KkMmGgTt]i?[Bb]$''))'
                    - message: must be a size such as 512Mi, 1.5Gi or 16G, or a number of bytes
                      rule: '!(type(self) == string) || self.matches(''^[0-9]+([.][0-9]+)?([KMGTP]i|[kMGTP]|e[0-9]{1,2})?$'')
                        || self.matches(''^[0-9.]+ ?(m|[KkMmGgTt]i?[Bb])$'')'
                    - message: 'must be at least 1Mi, and a number with no unit means bytes: did you mean Gi or Mi, as in
                        16Gi?'
                      rule: 'type(self) == string ? !self.matches(''^[0-9]+([.][0-9]+)?([KMGTP]i|[kMGTP]|e[0-9]{1,2})?$'')
                        || !quantity(self).isLessThan(quantity(''1Mi'')) : self >= 1048576'
                    - message: must be at most 1Pi
                      rule: 'type(self) == string ? !self.matches(''^[0-9]+([.][0-9]+)?([KMGTP]i|[kMGTP]|e[0-9]{1,2})?$'')
                        || !quantity(self).isGreaterThan(quantity(''1Pi'')) : self <= 1125899906842624'
                  missingLimits:
                    description: 'For a container that gets no memory limit from the template, a LimitRange or the pod level.
                      Fill: give it the larger of twice its request and `initial`, within the cap, and half of that as its
                      request if it has none. Leave: run it as written, and grow only its request.'
                    default: Fill
                    enum:
                    - Fill
                    - Leave
                    type: string
                  initial:
                    description: The limit for a container that has none; see `missingLimits`.
                    default: 1Gi
                    maxLength: 32
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: 'a lower-case m means thousandths of a byte: did you mean Mi, as in 512Mi?'
                      rule: '!(type(self) == string && self.matches(''^[0-9.]+ ?m$''))'
                    - message: 'sizes take no B: did you mean 16Gi or 16G for 16GB, 512Mi or 512M for 512MB?'
                      rule: '!(type(self) == string && self.matches(''^[0-9.]+ ?[KkMmGgTt]i?[Bb]$''))'
                    - message: must be a size such as 512Mi, 1.5Gi or 16G, or a number of bytes
                      rule: '!(type(self) == string) || self.matches(''^[0-9]+([.][0-9]+)?([KMGTP]i|[kMGTP]|e[0-9]{1,2})?$'')
                        || self.matches(''^[0-9.]+ ?(m|[KkMmGgTt]i?[Bb])$'')'
                    - message: 'must be at least 1Mi, and a number with no unit means bytes: did you mean Gi or Mi, as in
                        16Gi?'
                      rule: 'type(self) == string ? !self.matches(''^[0-9]+([.][0-9]+)?([KMGTP]i|[kMGTP]|e[0-9]{1,2})?$'')
                        || !quantity(self).isLessThan(quantity(''1Mi'')) : self >= 1048576'
                    - message: must be at most 1Pi
                      rule: 'type(self) == string ? !self.matches(''^[0-9]+([.][0-9]+)?([KMGTP]i|[kMGTP]|e[0-9]{1,2})?$'')
                        || !quantity(self).isGreaterThan(quantity(''1Pi'')) : self <= 1125899906842624'
                  onZeroExit:
                    description: 'For a container that returned 0 although one of its processes was OOM-killed. Retry: run
                      it again with more memory. Accept: count it as a success, with a warning.'
                    default: Retry
                    enum:
                    - Retry
                    - Accept
                    type: string
                  maxGuesses:
                    description: How many steps above its written or last confirmed size a task is grown, over all its runs,
                      for a cause that is only Suspected. After that, it is an ordinary failure.
                    default: 2
                    maximum: 100
                    minimum: 0
                    type: integer
                  errorPatterns:
                    description: More plain substrings that suggest "out of memory" in the last log lines of a failed container.
                    items:
                      maxLength: 200
                      minLength: 1
                      type: string
                    maxItems: 32
                    type: array
                  learnFromSiblings:
                    description: Start tasks at a size learned from this job's earlier tasks, never below the size written.
                    default: true
                    type: boolean
                  profile:
                    description: The MemoryProfile, in this namespace, under which sizes are remembered across runs. It is
                      made on first use.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  shrink:
                    description: 'What the profile may lower below the size written, from measured peaks. None: nothing; it
                      only raises. Requests: the request alone; the limit stays, and the pod may become Burstable. RequestsAndLimits:
                      both. Left out, it is Requests, or None for a Guaranteed pod.'
                    enum:
                    - None
                    - Requests
                    - RequestsAndLimits
                    type: string
                  heap:
                    description: 'For a JVM or Node.js whose heap was full. Follow: its heap flag grows with the limit, and
                      one that is hidden in the image is overruled by a variable. Leave: flags and variables stay as written.'
                    default: Follow
                    enum:
                    - Follow
                    - Leave
                    type: string
                  shm:
                    description: 'For a container whose /dev/shm was full. Follow: it gets a Memory emptyDir there, or a larger
                      sizeLimit, and the limit grows to hold it. Leave: volumes stay as written.'
                    default: Follow
                    enum:
                    - Follow
                    - Leave
                    type: string
                  growInPlace:
                    description: Where the node agent runs, grow a live pod as it nears its limit. Never for a container that
                      uses the MEMORYAWARE_* size variables, nor under Kueue.
                    default: true
                    type: boolean
              completions:
                description: The number of tasks, at most 100,000. Left out, it is 1; but `parallelism` alone makes a work
                  queue.
                maximum: 100000
                minimum: 0
                type: integer
              tasks:
                description: 'In place of `completions`: tasks with names, variables and sizes of their own. A task''s index
                  is its position. At most 10,000, and 512KiB as JSON. `kubectl maj submit` makes them from a sheet.'
                items:
                  required:
                  - name
                  type: object
                  properties:
                    name:
                      description: 'Unique in the job: up to 253 printable characters, with no space at either end. Containers
                        get it as MEMORYAWARE_TASK, and a profile remembers what each name needed.'
                      maxLength: 253
                      pattern: ^[^\x00-\x20\x7f]([^\x00-\x1f\x7f]*[^\x00-\x20\x7f])?$
                      type: string
                    env:
                      description: 'Up to 100 variables for each of the template''s containers, ahead of its own. Values are
                        plain text: $(NAME) in one is not expanded.'
                      additionalProperties:
                        maxLength: 30000
                        type: string
                      maxProperties: 100
                      type: object
                    memory:
                      description: The first container's starting limit, in place of the template's or a learned one. Its
                        request follows in the template's ratio.
                      maxLength: 32
                      pattern: ^[0-9]+([.][0-9]+)?([KMGTP]i|[kMGTP]|e[0-9]{1,2})?$
                      x-kubernetes-int-or-string: true
                    inputSize:
                      description: The size of the task's input, as in 12Gi or a number of bytes. Where earlier tasks show
                        that memory follows it, a larger input starts larger.
                      maxLength: 32
                      pattern: ^[0-9]+([.][0-9]+)?([KMGTP]i|[kMGTP]|e[0-9]{1,2})?$
                      x-kubernetes-int-or-string: true
                maxItems: 10000
                minItems: 1
                type: array
              parallelism:
                description: 'How many tasks run at once: 1 if left out, at most 10,000. It can be changed while the job runs.'
                maximum: 10000
                minimum: 0
                type: integer
              completionMode:
                description: Every task has an index in either mode. Indexed also gives each pod the hostname NAME-INDEX.
                default: NonIndexed
                enum:
                - NonIndexed
                - Indexed
                type: string
              indexes:
                description: Run only these tasks, as in "3,7,10-12".
                maxLength: 400000
                pattern: ^[0-9]{1,5}(-[0-9]{1,5})?(, ?[0-9]{1,5}(-[0-9]{1,5})?)*$
                type: string
              suspend:
                description: Stop the running pods and start none. Tasks keep their sizes and budgets.
                default: false
                type: boolean
              backoffLimit:
                description: 'Ordinary failures that the job may have before it fails: 6, or no limit if `backoffLimitPerIndex`
                  is set. Memory retries and disruptions are not counted.'
                maximum: 2147483647
                minimum: 0
                type: integer
              backoffLimitPerIndex:
                description: Ordinary failures that one task may have before it fails. The other tasks go on.
                maximum: 2147483647
                minimum: 0
                type: integer
              maxFailedIndexes:
                description: The job stops as soon as more tasks than this have failed.
                maximum: 100000
                minimum: 0
                type: integer
              podFailurePolicy:
                description: What to do about a failed pod, as in a Job. A Confirmed memory cause is grown whatever the rules
                  say, and only an `onPodConditions` rule applies to a disruption.
                required:
                - rules
                type: object
                properties:
                  rules:
                    description: The first rule that matches decides.
                    items:
                      required:
                      - action
                      type: object
                      x-kubernetes-validations:
                      - message: give exactly one of onExitCodes and onPodConditions
                        rule: has(self.onExitCodes) != has(self.onPodConditions)
                      properties:
                        action:
                          description: FailJob ends the job, FailIndex ends the task, Ignore retries without counting, Count
                            applies the backoff limits.
                          enum:
                          - FailJob
                          - FailIndex
                          - Ignore
                          - Count
                          type: string
                        onExitCodes:
                          description: Match on the containers' exit codes.
                          required:
                          - operator
                          - values
                          type: object
                          x-kubernetes-validations:
                          - fieldPath: .values
                            message: 0 is success, and cannot be matched
                            rule: self.operator != 'In' || !(0 in self.values)
                          properties:
                            containerName:
                              description: Look at this container only.
                              maxLength: 63
                              type: string
                            operator:
                              description: Whether a non-zero exit code must be among the values, or outside them.
                              enum:
                              - In
                              - NotIn
                              type: string
                            values:
                              description: Exit codes.
                              items:
                                type: integer
                              maxItems: 255
                              minItems: 1
                              type: array
                        onPodConditions:
                          description: Match if the pod has any of these conditions.
                          items:
                            required:
                            - type
                            type: object
                            properties:
                              type:
                                description: The type of a pod condition, such as DisruptionTarget.
                                maxLength: 316
                                type: string
                              status:
                                description: The status that it must have.
                                default: 'True'
                                enum:
                                - 'True'
                                - 'False'
                                - Unknown
                                type: string
                          maxItems: 20
                          type: array
                    maxItems: 20
                    type: array
              successPolicy:
                description: When the job has succeeded before all its tasks have, as in a Job.
                required:
                - rules
                type: object
                properties:
                  rules:
                    description: The job succeeds as soon as one rule is met.
                    items:
                      type: object
                      x-kubernetes-validations:
                      - message: give succeededIndexes, succeededCount or both
                        rule: has(self.succeededIndexes) || has(self.succeededCount)
                      properties:
                        succeededIndexes:
                          description: The tasks that must succeed, as in "0,2-4".
                          maxLength: 65536
                          pattern: ^[0-9]{1,5}(-[0-9]{1,5})?(, ?[0-9]{1,5}(-[0-9]{1,5})?)*$
                          type: string
                        succeededCount:
                          description: How many tasks must succeed; with `succeededIndexes`, how many of those.
                          maximum: 100000
                          minimum: 1
                          type: integer
                    maxItems: 20
                    minItems: 1
                    type: array
              podReplacementPolicy:
                description: A replacement always waits until the old pod has ended. With TerminatingOrFailed, a pod on a
                  node that stopped answering is replaced once its deletion is overdue. The default is Failed if there is
                  a `podFailurePolicy`, else TerminatingOrFailed.
                enum:
                - TerminatingOrFailed
                - Failed
                type: string
              activeDeadlineSeconds:
                description: How long the job may be active, counted from its start or its last resumption.
                maximum: 2147483647
                minimum: 0
                type: integer
              ttlSecondsAfterFinished:
                description: Delete the job and its pods this long after it has finished.
                maximum: 2147483647
                minimum: 0
                type: integer
              disruptionLimit:
                description: Retries at the same size, per task, for causes that are not the program's fault.
                default: 10
                maximum: 2147483647
                minimum: 0
                type: integer
              pendingTimeoutSeconds:
                description: How long a task may be blocked (NoNodeFits, ImageUnavailable, ConfigError, PolicyRefused) before
                  it fails.
                default: 1200
                maximum: 2147483647
                minimum: 0
                type: integer
              finishedPodsLimit:
                description: Finished pods kept for their logs. Beyond it the oldest go, successes first.
                default: 1000
                maximum: 2147483647
                minimum: 0
                type: integer
          status:
            description: What has happened, and why.
            type: object
            properties:
              phase:
                description: Pending, Running, Suspended, Succeeded or Failed. The last two are final.
                enum:
                - Pending
                - Running
                - Suspended
                - Succeeded
                - Failed
                type: string
              reason:
                description: The cause that matters most now, or the reason for which the job ended.
                type: string
              cause:
                description: 'On a failed job: the cause underneath the reason.'
                type: string
              displayReason:
                description: 'The REASON column: the reason, followed by the cause underneath where the reason alone would
                  hide it.'
                type: string
              message:
                description: One line on what happened, with its numbers, and what comes next or what to do.
                type: string
              summary:
                description: The job's story in a few plain lines.
                items:
                  type: string
                type: array
              conditions:
                description: The final ones, Complete and Failed, are set only once no pod is live.
                items:
                  required:
                  - type
                  - status
                  - reason
                  - lastTransitionTime
                  type: object
                  properties:
                    type:
                      description: Complete, Failed, Suspended, FailureTarget and SuccessCriteriaMet, as on a Job; Blocked;
                        and kstatus's Reconciling and Stalled.
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    reason:
                      description: Why, in one word.
                      type: string
                    message:
                      description: Why, for people.
                      type: string
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              active:
                description: Tasks that have a live pod.
                type: integer
              ready:
                description: Tasks whose pod is ready.
                type: integer
              succeeded:
                description: Tasks that succeeded.
                type: integer
              failed:
                description: Tasks that failed for good. An attempt that is retried does not count.
                type: integer
              retries:
                description: Attempts that failed and were given another try.
                type: integer
              progress:
                description: 'The COMPLETIONS column: tasks succeeded, out of those to run.'
                type: string
              completedIndexes:
                description: 'The tasks that succeeded. For display: a list that ends in "..." is cut.'
                type: string
              failedIndexes:
                description: The tasks that failed, cut likewise.
                type: string
              failedTasks:
                description: Their names, if the tasks have names. A long list ends as in "and 12 more".
                type: string
              memory:
                description: The total limit of a pod, or its range over the tasks.
                type: string
              memoryHours:
                description: What the job's attempts reserved, and how much of that was lost.
                required:
                - reserved
                - lost
                type: object
                properties:
                  reserved:
                    description: GiB-hours requested by all ended attempts.
                    type: string
                  lost:
                    description: The part of them that went to attempts that did not succeed.
                    type: string
              learned:
                description: 'Set when tasks start at a learned size: the size, and what it was learned from.'
                type: string
              causes:
                description: What ended the attempts that did not succeed, the commonest first.
                items:
                  required:
                  - cause
                  - count
                  - indexes
                  type: object
                  properties:
                    cause:
                      description: A cause that ended attempts.
                      type: string
                    count:
                      description: How many attempts it ended.
                      type: integer
                    indexes:
                      description: The tasks that met it. A list that ends in "..." is cut; `kubectl maj status -o json` has
                        them all.
                      type: string
                    failedIndexes:
                      description: The tasks that failed of it for good, cut likewise.
                      type: string
                    tasks:
                      description: The names of `indexes`, if the tasks have names. A long list ends as in "and 12 more".
                      type: string
                    failedTasks:
                      description: The names of `failedIndexes`, cut likewise.
                      type: string
                type: array
              attempts:
                description: At most 10 ended attempts, failures preferred, oldest first.
                items:
                  required:
                  - index
                  - attempt
                  - pod
                  - cause
                  - confidence
                  - message
                  type: object
                  properties:
                    index:
                      description: The task.
                      type: integer
                    task:
                      description: The task's name, if it has one.
                      type: string
                    attempt:
                      description: Counted from 1.
                      type: integer
                    pod:
                      description: The pod, whose logs stay readable for as long as it is kept.
                      type: string
                    node:
                      description: Where it ran.
                      type: string
                    container:
                      description: The container that decided the outcome. The sizes below are its own; with no container,
                        the pod's.
                      type: string
                    request:
                      description: The memory request.
                      type: string
                    limit:
                      description: The memory limit in force at the end.
                      type: string
                    peak:
                      description: The most memory seen in use, without reclaimable page cache. Needs the node agent.
                      type: string
                    exitCode:
                      description: The container's exit code.
                      type: integer
                    cause:
                      description: What happened.
                      type: string
                    confidence:
                      description: How sure the cause is.
                      enum:
                      - Confirmed
                      - Suspected
                      type: string
                    message:
                      description: What happened, with its numbers, and what was done about it.
                      type: string
                    nextStep:
                      description: The parts of the message, for as long as what it says of a retry may change.
                      required:
                      - lead
                      type: object
                      properties:
                        lead:
                          description: What the message says before it.
                          type: string
                        how:
                          description: How the task is retried. Left out if it has reached its cap.
                          type: string
                        advice:
                          description: What the message says after it.
                          type: string
                    evidence:
                      description: What the cause rests on.
                      items:
                        type: string
                      type: array
                    startedAt:
                      description: When the pod started on its node.
                      format: date-time
                      type: string
                    finishedAt:
                      description: When it ended.
                      format: date-time
                      type: string
                maxItems: 10
                type: array
              startTime:
                description: When the job started, or was last resumed.
                format: date-time
                type: string
              completionTime:
                description: When the job succeeded.
                format: date-time
                type: string
              observedGeneration:
                description: The generation of the spec that this status is about.
                type: integer
              ledger:
                description: The operator's compressed record of every task. `kubectl maj status` reads it. Do not edit.
                type: string
            default:
              phase: Pending
              reason: NotSeen
              displayReason: NotSeen
              message: The operator has not seen this job yet. If this stays, check that it runs and watches this namespace.
              observedGeneration: -1

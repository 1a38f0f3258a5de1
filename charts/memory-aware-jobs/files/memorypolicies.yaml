# Generated from the models in operator/memoryaware/api by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: memorypolicies.memoryaware.dev
spec:
  group: memoryaware.dev
  scope: Namespaced
  names:
    kind: MemoryPolicy
    listKind: MemoryPolicyList
    plural: memorypolicies
    singular: memorypolicy
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Mode
      type: string
      jsonPath: .spec.mode
    - name: Max
      type: string
      jsonPath: .spec.memory.max
    - name: Admission
      type: string
      jsonPath: .status.admission
    - name: Workloads
      type: integer
      jsonPath: .status.workloads
    - name: Failed
      type: integer
      jsonPath: .status.failed
    - name: Raised
      type: integer
      jsonPath: .status.raised
    - name: Rescued
      type: integer
      jsonPath: .status.rescued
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
        description: Explains the failures of a namespace's batch pods, whatever made them, and lets their retries and later
          runs start with more memory.
        required:
        - spec
        x-kubernetes-validations:
        - rule: size(self.metadata.name) <= 63
          message: 'metadata.name must be at most 63 characters, since it is a label on pods: shorten it'
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: Which pods are helped, and how far.
            type: object
            x-kubernetes-validations:
            - fieldPath: .memory.max
              message: 'is required unless mode is Observe: give the most memory that one pod may get, such as 8Gi'
              rule: self.mode == 'Observe' || (has(self.memory) && has(self.memory.max))
            properties:
              mode:
                description: Observe explains failures and keeps each workload's history. Assist also raises retries and later
                  runs when their pods are created. Manage also takes over new Jobs that are safe to, and retries them itself.
                default: Assist
                enum:
                - Observe
                - Assist
                - Manage
                type: string
              selector:
                description: Only pods with these labels. Of several policies that match a pod, the first by name applies.
                type: object
                properties:
                  matchLabels:
                    description: Labels that a pod must have.
                    additionalProperties:
                      maxLength: 63
                      pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                      type: string
                    maxProperties: 32
                    type: object
                    x-kubernetes-validations:
                    - message: every key must be a label's key, such as team
                      rule: self.all(key, key.matches('^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                  matchExpressions:
                    description: Requirements that a pod's labels must all meet.
                    items:
                      required:
                      - key
                      - operator
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .values
                        message: In and NotIn need at least one value; Exists and DoesNotExist take none
                        rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                      properties:
                        key:
                          description: The label.
                          maxLength: 317
                          pattern: ^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                          type: string
                        operator:
                          description: How it is compared with the values.
                          enum:
                          - In
                          - NotIn
                          - Exists
                          - DoesNotExist
                          type: string
                        values:
                          description: For In and NotIn.
                          items:
                            maxLength: 63
                            pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                            type: string
                          maxItems: 256
                          type: array
                    maxItems: 32
                    type: array
              workloads:
                description: Only workloads whose names, as `kubectl maj report` prints them, match one of these globs, such
                  as cronjob/etl-*. A * also matches a slash.
                items:
                  maxLength: 200
                  minLength: 1
                  type: string
                maxItems: 64
                minItems: 1
                type: array
              memory:
                description: How far and how fast memory grows.
                type: object
                properties:
                  max:
                    description: The most memory that one pod is raised to, all its containers together. A pod that is written
                      above it runs as written. Required unless the mode is Observe.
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
                  shrink:
                    description: 'What a learned size may lower below what was written: nothing, the request alone, or the
                      request and the limit.'
                    default: None
                    enum:
                    - None
                    - Requests
                    - RequestsAndLimits
                    type: string
                  onZeroExit:
                    description: 'For a container that returned 0 although one of its processes was OOM-killed. Both give
                      a warning. Retry: its next pod gets more memory, and under Manage it is run again. Accept: count it
                      as a success.'
                    default: Retry
                    enum:
                    - Retry
                    - Accept
                    type: string
                  maxGuesses:
                    description: How many steps above its written or last confirmed size a task is grown, over all its runs,
                      for a cause that is only Suspected.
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
                    description: Start tasks at a size learned from the workload's earlier tasks and runs. If false, only
                      retries are raised.
                    default: true
                    type: boolean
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
                    description: Resize a container that ran out of memory under restartPolicy OnFailure. Where the node agent
                      runs, also grow a live pod that nears its limit, thrashes or loses a child process. Never under Kueue.
                    default: true
                    type: boolean
          status:
            description: What the policy has seen and done.
            type: object
            properties:
              observedGeneration:
                description: The generation of the spec that this status describes.
                type: integer
              admission:
                description: 'Whether the namespace''s new pods reach the webhook, as a dry run last showed. NotNeeded: the
                  mode is Observe. Disabled: the operator was installed without admission.'
                enum:
                - Active
                - NotNeeded
                - NamespaceNotLabelled
                - Disabled
                - Unreachable
                type: string
              message:
                description: What the policy does now, or what is missing.
                type: string
              conditions:
                description: 'Ready: the policy does all that its mode says. ProfilesFull: the namespace has as many as it
                  may keep.'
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
              workloads:
                description: The workloads that have a profile. The counts below are of their pods.
                type: integer
              pods:
                description: Pods that ended.
                type: integer
              failed:
                description: Pods that failed, for any cause.
                type: integer
              outOfMemory:
                description: Pods that ran out of memory.
                type: integer
              falseSuccesses:
                description: Pods that returned 0 although one of their processes was OOM-killed.
                type: integer
              raised:
                description: Ended pods that were given more memory than was written.
                type: integer
              rescued:
                description: Tasks that ran out of memory and then succeeded, or that succeeded after they were grown in place.
                type: integer

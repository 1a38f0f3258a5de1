# Generated from the models in operator/memoryaware/api by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: memoryprofiles.memoryaware.dev
spec:
  group: memoryaware.dev
  scope: Namespaced
  names:
    kind: MemoryProfile
    listKind: MemoryProfileList
    plural: memoryprofiles
    singular: memoryprofile
  versions:
  - name: v1alpha1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: Recommended
      type: string
      jsonPath: .status.recommended
    - name: Runs
      type: integer
      jsonPath: .status.runs
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    schema:
      openAPIV3Schema:
        type: object
        description: The memory that a workload needed on earlier runs. The operator makes it when a job names it in `memory.profile`.
          Delete it to forget them.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          status:
            description: What has been learned.
            type: object
            properties:
              formatVersion:
                description: The version of this layout. An operator leaves alone a profile that is newer than it knows.
                minimum: 1
                type: integer
              recommended:
                description: The size at which the next task starts; with several containers, the largest ones by name.
                maxLength: 200
                type: string
              runs:
                description: How many successful task runs the profile rests on.
                maximum: 9007199254740992
                minimum: 0
                type: integer
              containers:
                description: The containers, the most recently seen last.
                items:
                  description: What has been learned about one container.
                  required:
                  - name
                  type: object
                  properties:
                    name:
                      description: The container's name.
                      maxLength: 253
                      minLength: 1
                      type: string
                    recommended:
                      description: The size at which its next task starts, before that job's cap is applied.
                      maxLength: 32
                      type: string
                    recommendedRequest:
                      description: The request with which its next task starts, where that is learned apart from the limit.
                      maxLength: 32
                      type: string
                    basis:
                      description: What the recommended size rests on.
                      maxLength: 200
                      type: string
                    history:
                      description: Its recent successes and deaths.
                      type: object
                      properties:
                        runs:
                          description: How many runs have succeeded in all.
                          maximum: 9007199254740992
                          minimum: 0
                          type: integer
                        recentRuns:
                          description: The latest successes, oldest first.
                          items:
                            description: A task that succeeded.
                            required:
                            - limitMi
                            - seconds
                            type: object
                            properties:
                              limitMi:
                                description: The memory that the container had, in Mi. With no limit, the larger of its request
                                  and its peak.
                                maximum: 1073741824
                                minimum: 1
                                type: integer
                              peakMi:
                                description: The most that the node agent or a sample saw in use, in Mi.
                                maximum: 1073741824
                                minimum: 1
                                type: integer
                              seconds:
                                description: How long it ran.
                                maximum: 1000000000
                                minimum: 0
                                type: integer
                              inputSize:
                                description: The size of the task's input, in bytes.
                                maximum: 9007199254740992
                                minimum: 0
                                type: integer
                              work:
                                description: Identifies the work as it was written. Only entries of the same work count toward
                                  a size.
                                pattern: ^[0-9a-f]{8}$
                                type: string
                              mappedMi:
                                description: The most that the node agent saw in mapped files, in Mi. A limit is lowered only
                                  where this is known.
                                maximum: 1073741824
                                minimum: 1
                                type: integer
                          maxItems: 64
                          type: array
                        deaths:
                          description: The latest tasks that ran out of memory, oldest first.
                          items:
                            description: A task that ran out of memory, once or more.
                            required:
                            - index
                            - limitMi
                            - afterRuns
                            type: object
                            properties:
                              jobUid:
                                description: The task's job. Left out in a job's own history.
                                maxLength: 128
                                type: string
                              index:
                                description: The task.
                                maximum: 9007199254740992
                                minimum: 0
                                type: integer
                              limitMi:
                                description: The largest size that was too small for it, in Mi.
                                maximum: 1073741824
                                minimum: 1
                                type: integer
                              afterRuns:
                                description: How many runs had succeeded when it died.
                                maximum: 9007199254740992
                                minimum: 0
                                type: integer
                              recovered:
                                description: It then succeeded with more.
                                type: boolean
                              recoveredPeakMi:
                                description: The peak of that success, in Mi. One below `limitMi` shows that the measurements
                                  miss spikes.
                                maximum: 1073741824
                                minimum: 1
                                type: integer
                              inputSize:
                                description: The size of the task's input, in bytes.
                                maximum: 9007199254740992
                                minimum: 0
                                type: integer
                              work:
                                description: Identifies the work as it was written. Only entries of the same work count toward
                                  a size.
                                pattern: ^[0-9a-f]{8}$
                                type: string
                              guesses:
                                description: 'If memory was only suspected: how many steps of the next size up are guesses.'
                                maximum: 255
                                minimum: 1
                                type: integer
                              neededMi:
                                description: What its failure showed that it needs at least, in Mi.
                                maximum: 1073741824
                                minimum: 1
                                type: integer
                              inner:
                                description: The heaps and /dev/shm that its next attempt gets.
                                items:
                                  description: A heap or a /dev/shm that was too small, and the size that it gets instead.
                                  required:
                                  - container
                                  - kind
                                  - limitMi
                                  type: object
                                  properties:
                                    container:
                                      description: The container's name.
                                      maxLength: 253
                                      type: string
                                    kind:
                                      description: JVM or Node for a heap, or shm.
                                      maxLength: 16
                                      type: string
                                    sizeMi:
                                      description: In Mi. 0 if no flag shows, and only the container's limit was raised so
                                        far.
                                      maximum: 1073741824
                                      minimum: 0
                                      type: integer
                                    limitMi:
                                      description: The container's limit that holds this size, in Mi. Under a lower limit
                                        the size is lower too.
                                      maximum: 1073741824
                                      minimum: 1
                                      type: integer
                                    byVariable:
                                      description: The heap is set in _JAVA_OPTIONS or NODE_OPTIONS, since the flag in force
                                        may be hidden in the image.
                                      type: boolean
                                maxItems: 8
                                type: array
                          maxItems: 16
                          type: array
                        trustDeathsUntilRuns:
                          description: 'When `runs` reaches this number, the written size may be tried again: the workload
                            may have shrunk.'
                          maximum: 9007199254740992
                          minimum: 0
                          type: integer
                        evictions:
                          description: The latest evictions, oldest first.
                          items:
                            description: A task that lost its node for using more than it requested.
                            required:
                            - needMi
                            - afterRuns
                            type: object
                            properties:
                              needMi:
                                description: The request that it should have had, in Mi.
                                maximum: 1073741824
                                minimum: 1
                                type: integer
                              afterRuns:
                                description: How many runs had succeeded when it was evicted.
                                maximum: 9007199254740992
                                minimum: 0
                                type: integer
                              inputSize:
                                description: The size of the task's input, in bytes.
                                maximum: 9007199254740992
                                minimum: 0
                                type: integer
                              work:
                                description: Identifies the work as it was written. Only entries of the same work count toward
                                  a size.
                                pattern: ^[0-9a-f]{8}$
                                type: string
                              inner:
                                description: The heaps and /dev/shm that its next attempt gets.
                                items:
                                  description: A heap or a /dev/shm that was too small, and the size that it gets instead.
                                  required:
                                  - container
                                  - kind
                                  - limitMi
                                  type: object
                                  properties:
                                    container:
                                      description: The container's name.
                                      maxLength: 253
                                      type: string
                                    kind:
                                      description: JVM or Node for a heap, or shm.
                                      maxLength: 16
                                      type: string
                                    sizeMi:
                                      description: In Mi. 0 if no flag shows, and only the container's limit was raised so
                                        far.
                                      maximum: 1073741824
                                      minimum: 0
                                      type: integer
                                    limitMi:
                                      description: The container's limit that holds this size, in Mi. Under a lower limit
                                        the size is lower too.
                                      maximum: 1073741824
                                      minimum: 1
                                      type: integer
                                    byVariable:
                                      description: The heap is set in _JAVA_OPTIONS or NODE_OPTIONS, since the flag in force
                                        may be hidden in the image.
                                      type: boolean
                                maxItems: 8
                                type: array
                          maxItems: 16
                          type: array
                        latestWork:
                          description: Identifies the work as it was last written.
                          pattern: ^[0-9a-f]{8}$
                          type: string
                maxItems: 32
                type: array
              cursors:
                description: The jobs that reported, the most recent last.
                items:
                  description: How far one job's observations have been recorded, so that none is counted twice.
                  required:
                  - jobUid
                  - nextSequence
                  type: object
                  properties:
                    jobUid:
                      description: The job's UID.
                      maxLength: 128
                      minLength: 1
                      type: string
                    nextSequence:
                      description: The number of its first observation that has not been recorded.
                      maximum: 9007199254740992
                      minimum: 0
                      type: integer
                maxItems: 256
                type: array
              tasks:
                description: What single tasks needed when they last ran, compressed. It holds the 12,000 most recent.
                maxLength: 300000
                type: string
              taskDetails:
                description: More on the same tasks, such as when their written size is tried again.
                maxLength: 300000
                type: string
              hasSiblings:
                description: Its runs have several tasks, so what one of them needed is not given to all.
                type: boolean
              quotaDemand:
                description: 'Only in the profile namespace-quota-demand: how much of its memory quotas the namespace needed
                  on recent days.'
                items:
                  required:
                  - day
                  type: object
                  properties:
                    day:
                      description: In days since the epoch.
                      maximum: 9007199254740992
                      minimum: 0
                      type: integer
                    used:
                      description: The most in use, in bytes, by quota and resource, as in team/limits.memory.
                      additionalProperties:
                        maximum: 9007199254740992
                        minimum: 0
                        type: integer
                      maxProperties: 64
                      type: object
                    batch:
                      description: The most that batch pods were written with at one time, in bytes.
                      maximum: 9007199254740992
                      minimum: 0
                      type: integer
                maxItems: 8
                type: array
              activity:
                description: What its pods did in the last 30 days. `kubectl maj report` shows it.
                type: object
                properties:
                  workload:
                    description: The workload's name, for people.
                    maxLength: 253
                    type: string
                  engine:
                    description: What makes its pods.
                    maxLength: 64
                    type: string
                  firstAt:
                    description: When the earliest pod that was counted ended, in seconds since the epoch.
                    maximum: 137438953472
                    minimum: 0
                    type: integer
                  lastAt:
                    description: When the latest one ended.
                    maximum: 137438953472
                    minimum: 0
                    type: integer
                  written:
                    description: The written sizes of the latest pod's containers.
                    items:
                      description: One container's memory as its owner wrote it.
                      required:
                      - name
                      type: object
                      properties:
                        name:
                          description: The container's name.
                          maxLength: 253
                          type: string
                        request:
                          description: In bytes; 0 if it is not set.
                          maximum: 9007199254740992
                          minimum: 0
                          type: integer
                        limit:
                          description: In bytes; 0 if it is not set.
                          maximum: 9007199254740992
                          minimum: 0
                          type: integer
                    maxItems: 8
                    type: array
                  days:
                    description: Today and the 30 days before it, oldest first. A day on which no pod ended is left out.
                    items:
                      description: The pods that ended on one day. Memory over time is in Mi-seconds.
                      required:
                      - date
                      type: object
                      properties:
                        date:
                          description: The day, in UTC.
                          maxLength: 10
                          pattern: ^[0-9]{4}-[0-9]{2}-[0-9]{2}$
                          type: string
                        pods:
                          description: How many pods ended.
                          maximum: 9007199254740992
                          minimum: 0
                          type: integer
                        causes:
                          description: How many of them did not succeed, by cause.
                          additionalProperties:
                            maximum: 9007199254740992
                            minimum: 0
                            type: integer
                          maxProperties: 40
                          type: object
                        falseSuccesses:
                          description: Pods that Kubernetes reported as Succeeded although their work was cut short.
                          maximum: 9007199254740992
                          minimum: 0
                          type: integer
                        rescued:
                          description: Pods that succeeded because they were given more memory.
                          maximum: 9007199254740992
                          minimum: 0
                          type: integer
                        reserved:
                          description: Each pod's request, times how long it ran.
                          maximum: 9007199254740992
                          minimum: 0
                          type: integer
                        lost:
                          description: The part of `reserved` that went to pods that did not succeed.
                          maximum: 9007199254740992
                          minimum: 0
                          type: integer
                        measured:
                          description: The part of `reserved` that went to pods whose peak was measured.
                          maximum: 9007199254740992
                          minimum: 0
                          type: integer
                        used:
                          description: Each measured pod's peak, times how long it ran.
                          maximum: 9007199254740992
                          minimum: 0
                          type: integer
                        saved:
                          description: How much less was reserved than at the written size. Negative if it was more.
                          maximum: 9007199254740992
                          minimum: -9007199254740992
                          type: integer
                        added:
                          description: What pods that were given more memory reserved above the written size. `saved` is less
                            by this much.
                          maximum: 9007199254740992
                          minimum: 0
                          type: integer
                        seconds:
                          description: How long the pods ran, together.
                          maximum: 9007199254740992
                          minimum: 0
                          type: integer
                    maxItems: 31
                    type: array
                  failures:
                    description: The last few failures, oldest first. The latest of each cause is kept longest.
                    items:
                      description: A pod that did not succeed.
                      required:
                      - at
                      - pod
                      - cause
                      - message
                      type: object
                      properties:
                        at:
                          description: When it ended, in seconds since the epoch.
                          maximum: 137438953472
                          minimum: 0
                          type: integer
                        pod:
                          description: The pod's name.
                          maxLength: 253
                          type: string
                        cause:
                          description: What happened.
                          maxLength: 64
                          type: string
                        message:
                          description: What happened, with its numbers.
                          maxLength: 400
                          type: string
                        job:
                          description: The name of its Job, if it had one.
                          maxLength: 63
                          type: string
                    maxItems: 5
                    type: array
                  peaksFrom:
                    description: 'Where the latest peak came from: agent, or metrics for samples of the metrics API.'
                    maxLength: 16
                    type: string
                  batches:
                    description: For the MemoryAwareJobs that reported last, a digest of the UID and the last batch, so that
                      none counts twice.
                    items:
                      maxLength: 31
                      pattern: ^[0-9a-f]{10}:[0-9]{1,20}$
                      type: string
                    maxItems: 256
                    type: array
              policy:
                description: What a MemoryPolicy remembers of this workload.
                type: object
                properties:
                  policy:
                    description: The MemoryPolicy that last applied.
                    maxLength: 253
                    type: string
                  usedAt:
                    description: When a pod was last recorded, in seconds since the epoch.
                    maximum: 137438953472
                    minimum: 0
                    type: integer
                  raised:
                    description: How many ended pods had been given more memory than was written.
                    maximum: 9007199254740992
                    minimum: 0
                    type: integer
                  hasSiblings:
                    description: A run has had several tasks, so what one of them needed is not given to all.
                    type: boolean
                  retried:
                    description: Whether a retry followed its latest lack of memory. False after a false success, which nobody
                      retries.
                    type: boolean
                  recentTasks:
                    description: The latest tasks, oldest first.
                    items:
                      description: A task whose pod ended.
                      required:
                      - run
                      - task
                      type: object
                      properties:
                        run:
                          description: Identifies its run.
                          maxLength: 32
                          type: string
                        task:
                          description: Identifies the task.
                          maxLength: 32
                          type: string
                        succeeded:
                          description: The pod succeeded.
                          type: boolean
                    maxItems: 8
                    type: array
                  needs:
                    description: The latest tasks that ran short, oldest first. A retry is raised from this, even if the failed
                      pod is gone.
                    items:
                      description: A task that ran short of memory.
                      required:
                      - task
                      - at
                      - reason
                      - containers
                      type: object
                      properties:
                        task:
                          description: Identifies the task across its retries.
                          maxLength: 32
                          type: string
                        item:
                          description: Identifies the same piece of work, such as an index, in later runs.
                          maxLength: 32
                          type: string
                        at:
                          description: When it ran short, in seconds since the epoch.
                          maximum: 137438953472
                          minimum: 0
                          type: integer
                        reason:
                          description: What happened.
                          maxLength: 200
                          type: string
                        cause:
                          description: The cause for which it is raised.
                          maxLength: 63
                          type: string
                        containers:
                          description: The containers that ran short.
                          items:
                            description: In bytes; 0 means not set.
                            required:
                            - name
                            type: object
                            properties:
                              name:
                                description: The container's name.
                                maxLength: 253
                                type: string
                              request:
                                description: The request to give it, before any ceiling.
                                maximum: 9007199254740992
                                minimum: 0
                                type: integer
                              limit:
                                description: The limit to give it, before any ceiling.
                                maximum: 9007199254740992
                                minimum: 0
                                type: integer
                              failedRequest:
                                description: The request with which it ran short.
                                maximum: 9007199254740992
                                minimum: 0
                                type: integer
                              failedLimit:
                                description: The limit with which it ran short.
                                maximum: 9007199254740992
                                minimum: 0
                                type: integer
                          maxItems: 8
                          type: array
                        inner:
                          description: The heaps and /dev/shm to give it.
                          items:
                            description: A heap or a /dev/shm that was too small, and the size that it gets instead.
                            required:
                            - container
                            - kind
                            - limitMi
                            type: object
                            properties:
                              container:
                                description: The container's name.
                                maxLength: 253
                                type: string
                              kind:
                                description: JVM or Node for a heap, or shm.
                                maxLength: 16
                                type: string
                              sizeMi:
                                description: In Mi. 0 if no flag shows, and only the container's limit was raised so far.
                                maximum: 1073741824
                                minimum: 0
                                type: integer
                              limitMi:
                                description: The container's limit that holds this size, in Mi. Under a lower limit the size
                                  is lower too.
                                maximum: 1073741824
                                minimum: 1
                                type: integer
                              byVariable:
                                description: The heap is set in _JAVA_OPTIONS or NODE_OPTIONS, since the flag in force may
                                  be hidden in the image.
                                type: boolean
                          maxItems: 8
                          type: array
                        guesses:
                          description: How often it was raised for a cause that was only Suspected.
                          maximum: 9007199254740992
                          minimum: 0
                          type: integer
                        unfinished:
                          description: How many of its pods are still to succeed. At 0, the sizes are ones that worked.
                          maximum: 9007199254740992
                          minimum: 0
                          type: integer
                        isRepeated:
                          description: A pod that was left without its raise, since it might have been a new task, ran short
                            too.
                          type: boolean
                    maxItems: 256
                    type: array
                  olderNeeds:
                    description: Up to 12,000 earlier ones that are still to succeed, compressed.
                    maxLength: 400000
                    type: string
                  counted:
                    description: The latest pods that were recorded, so that a restart does not count them again.
                    items:
                      description: The pods that ended in one second.
                      required:
                      - at
                      - pods
                      type: object
                      properties:
                        at:
                          description: In seconds since the epoch.
                          maximum: 137438953472
                          minimum: 0
                          type: integer
                        pods:
                          description: A digest of each, with spaces between them.
                          maxLength: 32768
                          type: string
                    maxItems: 2048
                    type: array
                  countedUntil:
                    description: After a restart, a pod that ended by this time is taken to have been recorded.
                    maximum: 137438953472
                    minimum: 0
                    type: integer

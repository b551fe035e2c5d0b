# A cassandra-easy-stress Job for each cluster that turns ready, through Knative's JobSink. Needs broker.yaml.
# The Job has no ttlSecondsAfterFinished: a JobSink knows a repeated event only while its Job exists.
# A JobSink that is not there yet answers 400, which is never retried. So it comes before the Trigger,
# whose dead-letter sink keeps an event that is refused all the same.
apiVersion: sinks.knative.dev/v1alpha1
kind: JobSink
metadata:
  name: easy-stress
spec:
  job:
    spec:
      backoffLimit: 4
      template:
        spec:
          restartPolicy: OnFailure
          automountServiceAccountToken: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            seccompProfile: {type: RuntimeDefault}
          containers:
            # Writes the event's connection as a file of arguments. A JobSink does not show the event to
            # init containers, so this runs beside the stress tool, which is restarted if it gets there first.
            - name: read-event
              image: mikefarah/yq:4
              command: [sh, -c]
              args:
                - >-
                  yq --input-format=json --output-format=yaml
                  '.data.cluster.connection | ["--host", .host, "--port", .port, "--dc", .localDatacenter] | .[]'
                  /etc/jobsink-event/event > /tmp/partial && mv /tmp/partial /tmp/connection
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: scratch, mountPath: /tmp}
            - name: stress
              image: ghcr.io/apache/cassandra-easy-stress:latest
              # The tool exits 0 and prints "Stress complete" even after an error, so its output decides whether
              # the Job tries again. The two files under /app are those of the image's own entrypoint.
              command: [sh, -c]
              args:
                - |
                  java -cp @/app/jib-classpath-file @/app/jib-main-class-file "$@" 2>&1 | tee output
                  grep -q '^Stress complete' output && ! grep -q -e '^There was an error' -e '^Exception in thread' output
                - stress
                - run
                - KeyValue
                - "@/tmp/connection"
                - --duration
                - 5m
                - --replication
                - "{'class': 'SimpleStrategy', 'replication_factor': 1}"
              workingDir: /tmp
              env:
                - {name: JAVA_TOOL_OPTIONS, value: -Duser.home=/tmp}
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: scratch, mountPath: /tmp}
          volumes:
            - {name: scratch, emptyDir: {}}
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: easy-stress
spec:
  broker: default
  filter:
    attributes:
      type: dev.knative.cassandra.cluster.ready
  subscriber:
    ref: {apiVersion: sinks.knative.dev/v1alpha1, kind: JobSink, name: easy-stress}
  delivery:
    retry: 6
    backoffPolicy: exponential
    backoffDelay: PT0.5S
    timeout: PT30S
    deadLetterSink:
      ref: {apiVersion: v1, kind: Service, name: dead-letters}

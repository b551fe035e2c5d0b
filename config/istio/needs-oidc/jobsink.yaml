# Only its Trigger may start a Job through the JobSink of config/samples/jobsink-stress.yaml.
# Needs Knative's feature authentication-oidc. config/samples/event-policy.yaml does the same for the Broker.
apiVersion: eventing.knative.dev/v1alpha1
kind: EventPolicy
metadata:
  name: easy-stress
  namespace: db
spec:
  to:
    - ref: {apiVersion: sinks.knative.dev/v1alpha1, kind: JobSink, name: easy-stress}
  from:
    - ref: {apiVersion: eventing.knative.dev/v1, kind: Trigger, name: easy-stress}

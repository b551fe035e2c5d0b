# A plain Service that prints each event: kubectl logs deployment/event-display
apiVersion: apps/v1
kind: Deployment
metadata:
  name: event-display
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: event-display}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: event-display
        cassandra.sources.knative.dev/role: sink
    spec:
      automountServiceAccountToken: false
      containers:
        - name: event-display
          image: ko://knative.dev/eventing-cassandra/cmd/event_display
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /health, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            runAsNonRoot: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
---
apiVersion: v1
kind: Service
metadata:
  name: event-display
spec:
  selector: {app.kubernetes.io/name: event-display}
  ports:
    - {name: http, appProtocol: http, port: 80, targetPort: http}

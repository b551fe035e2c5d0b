apiVersion: apps/v1
kind: Deployment
metadata:
  name: eventing-cassandra-controller
  namespace: eventing-cassandra
spec:
  template:
    spec:
      imagePullSecrets:
        - name: registry
      priorityClassName: platform
      nodeSelector: {kubernetes.io/os: linux}
      containers:
        - name: controller
          resources:
            requests: {cpu: 50m, memory: 128Mi}

package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ClusterSelection picks clusters. A cluster must pass every field that is set.
type ClusterSelection struct {
	// Names lists clusters by name. Under cass-operator that is spec.clusterName.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=200
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=253
	Names []string `json:"names,omitempty"`

	// Selector picks clusters by their labels.
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`

	// Operators lists the operators whose clusters to watch. The default is all, whenever they are installed.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	Operators []string `json:"operators,omitempty"`

	// NamespaceSelector picks the namespaces to watch instead of the source's own; {} picks all.
	// It needs serviceAccountName.
	// +optional
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
}

// ConnectionSpec picks the Service and port through which clients reach a cluster.
type ConnectionSpec struct {
	// ServiceName is a Service in the cluster's namespace.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="!format.dns1123Label().validate(self).hasValue()",message="must be a Service's name: lower-case letters, digits and '-'"
	ServiceName string `json:"serviceName,omitempty"`

	// PortName is the name of that Service's CQL port.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="!format.dns1123Label().validate(self).hasValue()",message="must be a port's name: lower-case letters, digits and '-'"
	PortName string `json:"portName,omitempty"`
}

// CQLSpec says how to ask Cassandra itself.
//
// +kubebuilder:validation:XValidation:rule="!self.?credentialsFromOperator.orValue(false) || !has(self.credentialsSecretName)",fieldPath=".credentialsFromOperator",reason=FieldValueForbidden,message="set either credentialsSecretName or credentialsFromOperator"
// +kubebuilder:validation:XValidation:rule="!self.?credentialsFromOperator.orValue(false) || !has(self.contactPoints)",fieldPath=".credentialsFromOperator",reason=FieldValueForbidden,message="a cluster given by contactPoints has no operator; use credentialsSecretName"
// +kubebuilder:validation:XValidation:rule="has(self.credentialsSecretName) || !(has(self.username) || has(self.usernameKey) || has(self.passwordKey))",fieldPath=".credentialsSecretName",reason=FieldValueRequired,message="username, usernameKey and passwordKey need the Secret that holds the password"
// +kubebuilder:validation:XValidation:rule="!has(self.username) || !has(self.usernameKey)",fieldPath=".usernameKey",reason=FieldValueForbidden,message="set either username or usernameKey"
type CQLSpec struct {
	// CredentialsSecretName names a Secret with the user's name and password.
	// While it or a key is missing, RingReadable says so and the other events go on.
	// +optional
	CredentialsSecretName ObjectName `json:"credentialsSecretName,omitempty"`

	// Username is the user's name, for a Secret that holds only the password.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Username string `json:"username,omitempty"`

	// UsernameKey is the Secret's key for the user's name. The default is username.
	// +optional
	UsernameKey DataKey `json:"usernameKey,omitempty"`

	// PasswordKey is the Secret's key for the password. The default is password.
	// +optional
	PasswordKey DataKey `json:"passwordKey,omitempty"`

	// CredentialsFromOperator logs in with each cluster's own superuser Secret. It needs serviceAccountName.
	// +optional
	CredentialsFromOperator bool `json:"credentialsFromOperator,omitempty"`

	// TLS, when present, encrypts the connections.
	// +optional
	TLS *CQLTLS `json:"tls,omitempty"`

	// Interval is the time between polls of the ring.
	// +optional
	// +kubebuilder:default="10s"
	Interval *metav1.Duration `json:"interval,omitempty"`

	// ContactPoints lists nodes, as host or host:port, of one cluster that no operator manages.
	// It stands instead of clusters.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=260
	ContactPoints []string `json:"contactPoints,omitempty"`
}

// CQLTLS sets up TLS to Cassandra.
type CQLTLS struct {
	// SecretName names a Secret with ca.crt and, for a client certificate, tls.crt and tls.key.
	// Without ca.crt the system's roots apply.
	// +optional
	SecretName ObjectName `json:"secretName,omitempty"`

	// CA, when present, holds the certificates to trust in place of the ca.crt of secretName.
	// +optional
	CA *CQLAuthority `json:"ca,omitempty"`

	// ServerName is the name that the nodes' certificates must bear.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	ServerName string `json:"serverName,omitempty"`

	// InsecureSkipVerify accepts any certificate, so whoever is on the path can read the password.
	// +optional
	InsecureSkipVerify bool `json:"insecureSkipVerify,omitempty"`
}

// CQLAuthority is one key of a Secret or a ConfigMap, with certificates in PEM.
// +kubebuilder:validation:XValidation:rule="has(self.secretName) != has(self.configMapName)",message="set exactly one of secretName and configMapName"
type CQLAuthority struct {
	// SecretName names a Secret.
	// +optional
	SecretName ObjectName `json:"secretName,omitempty"`

	// ConfigMapName names a ConfigMap.
	// +optional
	ConfigMapName ObjectName `json:"configMapName,omitempty"`

	// Key is the key within it. The default is ca.crt.
	// +optional
	Key DataKey `json:"key,omitempty"`
}

// DataKey is a key of a Secret or a ConfigMap.
// +kubebuilder:validation:MaxLength=253
// +kubebuilder:validation:XValidation:rule="self.matches('^[-._a-zA-Z0-9]+$')",message="must be a key: letters, digits, '-', '_' and '.'"
type DataKey string

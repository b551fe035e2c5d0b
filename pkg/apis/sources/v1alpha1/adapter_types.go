package v1alpha1

import corev1 "k8s.io/api/core/v1"

// AdapterMode says whose pods serve a source.
// +kubebuilder:validation:Enum=Dedicated;Shared
type AdapterMode string

// The modes.
const (
	AdapterDedicated AdapterMode = "Dedicated"
	AdapterShared    AdapterMode = "Shared"
)

// AdapterSpec shapes the adapter's pods. A field that is set replaces its default in the ConfigMap config-adapters.
type AdapterSpec struct {
	// Mode is Dedicated, for pods of the source's own, or Shared, for the one adapter that serves many sources.
	// The default is the key default-mode of config-adapters, and otherwise Dedicated.
	// +optional
	Mode AdapterMode `json:"mode,omitempty"`

	// Replicas is the number of pods: one leads and the others stand by. Zero pauses the source,
	// which catches up when it runs again. The default is 1.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=10
	Replicas *int32 `json:"replicas,omitempty"`

	// Labels are added to the pods.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// Annotations are added to the pods.
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`

	// Resources replaces the container's default requests.
	// +optional
	Resources *corev1.ResourceRequirements `json:"resources,omitempty"`

	// NodeSelector lists labels that the pods' nodes must have.
	// +optional
	NodeSelector map[string]string `json:"nodeSelector,omitzero"`

	// Tolerations are the pods' tolerations.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	Tolerations []corev1.Toleration `json:"tolerations,omitzero"`

	// ImagePullSecrets names the Secrets with which the pods' image is pulled.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	ImagePullSecrets []corev1.LocalObjectReference `json:"imagePullSecrets,omitzero"`

	// PriorityClassName names the pods' PriorityClass.
	// +optional
	PriorityClassName ObjectName `json:"priorityClassName,omitempty"`

	// Affinity is the pods' affinity. By default a standby prefers another node than its leader's.
	// +optional
	Affinity *corev1.Affinity `json:"affinity,omitempty"`

	// TopologySpreadConstraints spread the pods. One without a labelSelector counts this adapter's own pods.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	TopologySpreadConstraints []corev1.TopologySpreadConstraint `json:"topologySpreadConstraints,omitzero"`
}

// AdapterStatus says which adapter serves the source.
type AdapterStatus struct {
	// Mode is the mode in force.
	Mode AdapterMode `json:"mode"`
	// Reason says, in one word, why a source that asks for Shared is Dedicated.
	// +optional
	Reason string `json:"reason,omitempty"`
	// Message says the same in a sentence.
	// +optional
	Message string `json:"message,omitempty"`
}

// The reasons of an AdapterStatus.
const (
	ReasonNeedsOwnPod   = "NeedsOwnPod"
	ReasonSinkNotShared = "SinkOutsideNamespace"
)

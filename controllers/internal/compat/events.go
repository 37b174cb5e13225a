package compat

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"portolan.dev/portolan/refresolver"
)

// topic is what an Event is about. The recorder folds Events of one topic into the first, whatever they say.
type topic struct {
	object types.UID
	reason string
}

func (d *deriver) say(key types.NamespacedName, warnings []warning) {
	messages, objects := map[topic]string{}, map[topic]refresolver.Object{}
	for _, w := range warnings {
		about := topic{w.object.GetUID(), w.reason}
		if messages[about] != "" {
			messages[about] += "; "
		}
		messages[about] += w.message
		objects[about] = w.object
	}
	for about, message := range messages {
		if d.said[key][about] != message {
			// The API server refuses a note of more than 1,024 bytes.
			d.Recorder.Eventf(objects[about], nil, corev1.EventTypeWarning, about.reason, "Derive", "%s", clip(message, 1000))
			d.Log.Warn(message, "object", describe(objects[about]), "namespace", key.Namespace, "reason", about.reason)
		}
	}
	if d.said[key] = messages; len(messages) == 0 {
		delete(d.said, key)
	}
}

func clip(text string, bytes int) string {
	for i := range text {
		if i > bytes {
			return text[:i] + "..."
		}
	}
	return text
}

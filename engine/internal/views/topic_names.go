package views

import (
	"strconv"

	"github.com/kgdb/kgdb/storage"
)

// TopicName returns the name that RENAME TOPIC gave the topic of this index, or "".
func (v *View) TopicName(topic int) string { return v.Annotations[topicKey(topic)] }

// NameTopic keeps a topic's name with the view, where retraining finds it. An empty name takes it away.
func (ref *Reference) NameTopic(tx *storage.Tx, topic int, name string) error {
	return ref.Annotate(tx, topicKey(topic), name)
}

func topicKey(topic int) string { return "topic " + strconv.Itoa(topic+1) }

package views

import (
	"crypto/rand"
	"maps"
	"strconv"

	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// TopicName returns the name that RENAME TOPIC gave the topic of this index, or "".
func (v *View) TopicName(topic int) string { return v.Annotations[topicKey(topic)] }

// NameTopic keeps a topic's name with the view, where retraining finds it. An empty name takes it away.
func (ref *Reference) NameTopic(tx *storage.Tx, topic int, name string) error {
	return ref.annotate(tx, topicKey(topic), name)
}

func topicKey(topic int) string { return "topic " + strconv.Itoa(topic+1) }

// annotate sets one of the view's annotations in tx, or deletes it if text is empty.
func (ref *Reference) annotate(tx *storage.Tx, key, text string) error {
	v, err := ref.catalog.named(tx, query.Name{Pos: ref.at, Text: ref.wanted.name}, nil)
	if err != nil {
		return err
	}
	r := *v.record
	r.id = rand.Text()
	r.Annotations = map[string]string{}
	maps.Copy(r.Annotations, v.record.Annotations)
	r.Annotations[key] = text
	if text == "" {
		delete(r.Annotations, key)
	}
	return ref.catalog.replaceRecord(tx, v, &r)
}

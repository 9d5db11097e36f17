package model

import (
	"errors"
	"slices"
	"strings"
	"sync"
)

// Notice is one cause of trouble, with everything that it touched.
type Notice struct {
	// Message names the cause and, after "; ", the next step.
	Message string `json:"message"`
	// Context names the first few things that it touched, of Count.
	Context []string `json:"context"`
	Count   int      `json:"count"`
}

// Cause is the message without its next step.
func (n *Notice) Cause() string {
	cause, _, _ := strings.Cut(n.Message, "; ")
	return cause
}

// Remedy is empty if the message gives no next step.
func (n *Notice) Remedy() string {
	_, remedy, _ := strings.Cut(n.Message, "; ")
	return remedy
}

const (
	maxNotices  = 200
	maxContexts = 10
)

// Notices groups trouble by cause, so that one outage or one missing permission
// is named once. It is safe for concurrent use.
type Notices struct {
	mu   sync.Mutex
	list []Notice
}

// Add notes a message, and what it is about if context is not empty.
func (n *Notices) Add(message, context string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	find := func(notice Notice) bool { return notice.Message == message }
	if !slices.ContainsFunc(n.list, find) && len(n.list) >= maxNotices {
		message, context = "further causes", strings.TrimPrefix(context+": "+message, ": ")
	}
	i := slices.IndexFunc(n.list, find)
	if i < 0 {
		i, n.list = len(n.list), append(n.list, Notice{Message: message, Context: []string{}})
	}
	notice := &n.list[i]
	notice.Count++
	if at, known := slices.BinarySearch(notice.Context, context); context != "" && !known && at < maxContexts {
		notice.Context = slices.Insert(slices.Clone(notice.Context[:min(len(notice.Context), maxContexts-1)]), at, context)
	}
}

// AddError notes an error, unless it is nil.
func (n *Notices) AddError(err error, context string) {
	switch denied, ok := errors.AsType[*DeniedError](err); {
	case ok && denied.Topic != "":
		n.Add("denied: needs "+denied.Permission+" on the topic; ask the cluster's operators for it", denied.Topic)
	case ok && denied.Group != "":
		n.Add("denied: needs "+denied.Permission+" on the group; ask the cluster's operators for it", denied.Group)
	case ok:
		n.Add(denied.Error()+"; ask the cluster's operators for it", context)
	case err != nil:
		n.Add(err.Error(), context)
	}
}

// Merge adds notices that were gathered elsewhere.
func (n *Notices) Merge(notices []Notice) {
	for _, notice := range notices {
		for i := range notice.Count {
			context := ""
			if i < len(notice.Context) {
				context = notice.Context[i]
			}
			n.Add(notice.Message, context)
		}
	}
}

// List returns the notices in the order that they first came.
func (n *Notices) List() []Notice {
	n.mu.Lock()
	defer n.mu.Unlock()
	return append([]Notice{}, n.list...)
}

package model

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"testing"
)

func TestAMissingPermissionIsNamedOnceWithTheFirstTopicsByName(t *testing.T) {
	var notices Notices
	var adders sync.WaitGroup
	for i := range 30 {
		adders.Go(func() {
			notices.AddError(fmt.Errorf("reading: %w", &DeniedError{Permission: "READ", Topic: strconv.Itoa(10 + i)}), "")
			notices.AddError(nil, "fine")
		})
	}
	adders.Wait()
	list := notices.List()
	want := "[{denied: needs READ on the topic; ask the cluster's operators for it [10 11 12 13 14 15 16 17 18 19] 30}]"
	if got := fmt.Sprint(list); got != want {
		t.Fatalf("got %s", got)
	}
	if cause, remedy := list[0].Cause(), list[0].Remedy(); cause != "denied: needs READ on the topic" || remedy != "ask the cluster's operators for it" {
		t.Errorf("got %q and %q", cause, remedy)
	}
}

func TestAListOfNoticesStaysAsItWasHandedOut(t *testing.T) {
	var notices Notices
	notices.AddError(errors.New("down"), "b")
	before := notices.List()
	notices.AddError(errors.New("down"), "a")
	if got := fmt.Sprint(before, notices.List()); got != "[{down [b] 1}] [{down [a b] 2}]" {
		t.Errorf("got %s", got)
	}
}

func TestCausesPastTheCapShareOneNotice(t *testing.T) {
	var notices Notices
	for i := range maxNotices + 2 {
		notices.Add(strconv.Itoa(i), "pay")
	}
	notices.Add("0", "pay")
	list := notices.List()
	if last := list[len(list)-1]; len(list) != maxNotices+1 || list[0].Count != 2 || !slices.Equal(last.Context, []string{"pay: 200", "pay: 201"}) {
		t.Errorf("got %d notices, from %v to %v", len(list), list[0], last)
	}
}

package schema

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"topiclens/model/expect"
	"topiclens/model/task"
)

func TestACallerThatLeavesDoesNotFailThoseWhoWait(t *testing.T) {
	const key = 1
	waysToLeave := map[string]func(context.Context) error{
		"deadline": func(ctx context.Context) error { return ctx.Err() },
		"panic":    func(context.Context) error { panic("bug") },
	}
	for name, leave := range waysToLeave {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var cache memo[int, int]
				firstCtx, cancel := context.WithTimeout(t.Context(), time.Second)
				defer cancel()

				var first task.Group
				first.Go(func() error {
					_, err := cache.get(firstCtx, key, time.Now, func() (int, time.Duration, error) {
						<-firstCtx.Done()
						return 0, keepForever, leave(firstCtx)
					})
					return err
				})
				synctest.Wait()

				got, err := cache.get(t.Context(), key, time.Now, func() (int, time.Duration, error) {
					return 7, keepForever, nil
				})

				expect.NoError(t, err)
				expect.Equal(t, got, 7)
				if first.Wait() == nil {
					t.Error("the caller that left got no error")
				}
			})
		})
	}
}

func TestAFullMemoKeepsWhatIsInUse(t *testing.T) {
	const popular = 0
	cache := memo[int, int]{limit: 3}
	loads := map[int]int{}
	use := func(key int) {
		_, err := cache.get(t.Context(), key, time.Now, func() (int, time.Duration, error) {
			loads[key]++
			return key, keepForever, nil
		})
		expect.NoError(t, err)
	}

	for key := 1; key <= 20; key++ {
		use(key)
		use(popular)
	}
	use(19)
	use(1)

	expect.Equal(t, loads[popular], 1)
	expect.Equal(t, loads[19], 1)
	expect.Equal(t, loads[1], 2)
}

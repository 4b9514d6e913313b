package quota

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"myhub/internal/wire"
)

func TestClientsTogetherStayUnderThePool(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := NewPool("tests", 100, time.Hour)
		var inUse atomic.Int64
		var clients sync.WaitGroup
		for i := range 60 {
			clients.Go(func() {
				share := Share{Pool: pool, User: fmt.Sprint(i % 3)}
				if err := errors.Join(share.Await(t.Context(), 5), share.Await(t.Context(), 5+2*i)); err != nil {
					t.Error(err)
				}
				if all := inUse.Add(int64(share.Held())); all > 100 || share.Held() != min(5+2*i, 75) {
					t.Errorf("client %d holds %d of %d in use", i, share.Held(), all)
				}
				time.Sleep(time.Second)
				inUse.Add(-int64(share.Held()))
				share.Keep(0)
			})
		}
		if clients.Wait(); pool.used != 0 || len(pool.byUser) != 0 {
			t.Errorf("%d bytes are left in use", pool.used)
		}
	})
}

func TestOneUserLeavesRoomForOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := NewPool("tests", 100, time.Minute)
		greedy, again, other := Share{Pool: pool, User: "a"}, Share{Pool: pool, User: "a"}, Share{Pool: pool, User: "b"}
		if err := greedy.Await(t.Context(), 1000); err != nil || again.Try(1) || !other.Try(25) || other.Try(1) {
			t.Fatalf("the shares are %d, %d and %d: %v", greedy.Held(), again.Held(), other.Held(), err)
		}
		if err := again.Await(t.Context(), 1); wire.Code(err) != 1041 {
			t.Errorf("a wait in vain gave %v", err)
		}
		killed, kill := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, kill)
		if err := again.Await(killed, 1); !errors.Is(err, wire.ErrInterrupted) {
			t.Errorf("a killed wait gave %v", err)
		}
	})
}

package runs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
)

// Deadlines pass while a process is suspended, as by Ctrl-Z or a laptop's sleep, and the SDK gives each call a deadline. For the
// same reason, this package bounds its waits by counting polls, and not by the clock.

// longestCall is more than the SDK allows any call but a long poll.
const longestCall = 20 * time.Second

// repeatIfSuspended sends a call again if its timeout was noticed late, which happens only to a process that was suspended. Long
// polls are left to their callers, since a repeated call ignores its context.
func repeatIfSuspended(
	ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption,
) error {
	const late = time.Second
	deadline, bounded := ctx.Deadline()
	allowed := time.Until(deadline)
	err := invoke(ctx, method, request, reply, conn, options...)
	if !bounded || allowed > longestCall || !isUnanswered(err) || time.Since(deadline) < late {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), max(allowed, late))
	defer cancel()
	return invoke(ctx, method, request, reply, conn, options...)
}

// result waits for a run to end, and decodes its result into out. It outlasts the suspension of this process, and that
// of the embedded server's host. It gives up on a cluster that stays silent for a minute or so.
func (c *Client) result(ctx context.Context, run client.WorkflowRun, out any) error {
	const mostSilences, timeLimit = 12, 5 * time.Second
	for {
		err := run.Get(ctx, out)
		if _, ended := errors.AsType[*temporal.WorkflowExecutionError](err); ended || ctx.Err() != nil || !isUnanswered(err) {
			return err
		}
		for silences := 1; !c.isEmbedded() && isUnanswered(c.Ping(ctx, timeLimit)) && pause(ctx, timeLimit); silences++ {
			if silences == mostSilences {
				return fmt.Errorf("the run %s stays open, but Temporal at %s does not answer\nNext: run the same command",
					run.GetID(), c.cluster)
			}
		}
		pause(ctx, 100*time.Millisecond)
	}
}

func isUnanswered(err error) bool {
	if _, unavailable := errors.AsType[*serviceerror.Unavailable](err); unavailable || errors.Is(err, context.DeadlineExceeded) {
		return true
	}
	code := serviceerror.ToStatus(err).Code()
	return code == codes.DeadlineExceeded || code == codes.Unavailable
}

package api

import "context"

// Follow waits until some tasks can go no further, or enough says so. enough, which
// may be nil, is given each piece of progress once, the last too.
func Follow(ctx context.Context, c *Client, req FollowRequest, enough func(Progress) bool) error {
	for {
		progress, err := WorkFollow.Call(ctx, c, req)
		if err != nil || enough != nil && enough(progress) || progress.Over {
			return err
		}
		if n := len(progress.Events); n > 0 {
			req.After = progress.Events[n-1].ID
		}
	}
}

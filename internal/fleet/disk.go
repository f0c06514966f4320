package fleet

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/shirou/gopsutil/v4/disk"

	"muster/internal/api"
	"muster/internal/config"
	"muster/internal/store/record"
)

const (
	// reclaimEvery spaces out the looks for worktrees that have long been idle.
	reclaimEvery = time.Hour
	// diskLook is how often a full disk is looked at, as freeing it sends no word.
	diskLook = time.Minute
)

// tendDisk reclaims by age, and under pressure whatever it can. It says if too little is free even so.
func (f *Fleet) tendDisk(ctx context.Context, now time.Time) (blocked string, recheck time.Time) {
	floor, dir := f.policy.MinFree, f.engine.Project.Data()
	free := func() config.Size {
		_ = os.MkdirAll(dir, 0o700)
		usage, err := disk.UsageWithContext(ctx, dir)
		if err != nil {
			return floor // making a worktree there will say what is wrong
		}
		return config.Size(usage.Free)
	}
	age, pause := time.Duration(f.policy.ReclaimAfter), min(reclaimEvery, max(time.Duration(f.policy.ReclaimAfter), time.Second))
	if free() < floor {
		age, pause = 0, diskLook
	}
	if now.Sub(f.reclaimed) >= pause || age == 0 && !f.pressed {
		f.reclaimed = now
		f.files.stale.Store(true)
		if done, err := f.engine.Reclaim(ctx, age, false); err != nil {
			slog.Warn("cannot reclaim disk space", "error", err)
		} else if done.Bytes > 0 {
			f.tell(record.EventProgress, "", "reclaimed %s from idle worktrees", config.Size(done.Bytes))
		}
	}
	if f.pressed = free() < floor; f.pressed {
		blocked = fmt.Sprintf("less than %s (fleet.min_free) is free for %s", floor, dir)
	}
	return blocked, f.reclaimed.Add(pause)
}

// Reclaim drops the ignored build output of every idle worktree.
func (f *Fleet) Reclaim(ctx context.Context, _ api.Caller, req api.ReclaimRequest) (api.Reclaimed, error) {
	return f.engine.Reclaim(ctx, 0, req.DryRun)
}

package testkit

import (
	"context"
	"os"
	"path/filepath"
)

// BackUpEtcd keeps a copy of etcd's data as it is now. Both processes stop for a moment.
func (s *APIServer) BackUpEtcd(ctx context.Context) error {
	return s.withEtcdStopped(ctx, func(data, backup string) error { return replaceDir(backup, data) })
}

// RestoreEtcd puts the copy back. Both processes stay down until whileDown returns.
func (s *APIServer) RestoreEtcd(ctx context.Context, whileDown func()) error {
	return s.withEtcdStopped(ctx, func(data, backup string) error {
		whileDown()
		return replaceDir(data, backup)
	})
}

func (s *APIServer) withEtcdStopped(ctx context.Context, do func(data, backup string) error) error {
	s.Crash()
	// A clean stop writes out what etcd was told not to sync. It ends by the signal, which is no failure.
	_ = s.etcd.Stop()
	if err := do(filepath.Join(s.dir, "etcd"), filepath.Join(s.dir, "backup")); err != nil {
		return err
	}
	if err := s.startEtcd(filepath.Join(filepath.Dir(s.command.Path), "etcd")); err != nil {
		return err
	}
	s.command.Args[0] = "--etcd-servers=" + s.EtcdURL
	if err := s.etcd.AwaitHTTP(ctx, s.EtcdURL+"/health"); err != nil {
		return err
	}
	return s.Resume(ctx)
}

func replaceDir(dir, with string) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.CopyFS(dir, os.DirFS(with))
}

package testkit

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"
)

// BackUpEtcd keeps a copy of etcd's data as it is now.
func (s *APIServer) BackUpEtcd() error {
	if err := s.etcd.Signal(syscall.SIGSTOP); err != nil {
		return err
	}
	err := os.CopyFS(filepath.Join(s.dir, "backup"), os.DirFS(filepath.Join(s.dir, "etcd")))
	return errors.Join(err, s.etcd.Signal(syscall.SIGCONT))
}

// RestoreEtcd puts the copy back. Both processes stay down until whileDown returns.
func (s *APIServer) RestoreEtcd(ctx context.Context, whileDown func()) error {
	s.Crash()
	s.etcd.Kill()
	whileDown()
	data := filepath.Join(s.dir, "etcd")
	if err := os.RemoveAll(data); err != nil {
		return err
	}
	if err := os.Rename(filepath.Join(s.dir, "backup"), data); err != nil {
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

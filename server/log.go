package server

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"

	"gopkg.in/natefinch/lumberjack.v2"

	"myhub/conf"
)

func openLog(cfg *conf.Config) (*slog.Logger, io.Closer, error) {
	if err := os.MkdirAll(cfg.LogPath, 0o750); err != nil {
		return nil, nil, fmt.Errorf("logPath: %w", err)
	}
	file := &lumberjack.Logger{Filename: filepath.Join(cfg.LogPath, "myhub.log"), MaxSize: 100, MaxBackups: 10}
	return slog.New(slog.NewTextHandler(file, &slog.HandlerOptions{Level: cfg.LogLevel})), file, nil
}

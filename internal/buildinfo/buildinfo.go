// Package buildinfo says which build of Sluice this is.
package buildinfo

import "runtime/debug"

// release and commit are set by the linker in a release; other builds take them from the Go toolchain.
var release, commit string

// Build names the code that is running.
type Build struct {
	Version string `json:"version"`
	Commit  string `json:"commit"`
	Go      string `json:"go"`
}

// Current describes this binary.
func Current() Build {
	build := Build{Version: "devel", Commit: "unknown"}
	if info, ok := debug.ReadBuildInfo(); ok {
		build.Go = info.GoVersion
		if version := info.Main.Version; version != "" && version != "(devel)" {
			build.Version = version
		}
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				build.Commit = setting.Value
			}
		}
	}
	if release != "" {
		build.Version, build.Commit = release, commit
	}
	return build
}

func (b Build) String() string { return b.Version + " (commit " + b.Commit + ")" }

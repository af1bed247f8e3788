package cli

import (
	"cmp"
	"os"

	"github.com/urfave/cli/v3"

	"github.com/duckgate/duckgate/internal/config"
)

// settingFlags collects the settings given on the command line.
type settingFlags struct{ layer config.Layer }

func newSettingFlags() *settingFlags { return &settingFlags{layer: config.Layer{}} }

func (s *settingFlags) flags() []cli.Flag {
	var flags []cli.Flag
	for _, setting := range config.Settings {
		flags = append(flags, &settingFlag{
			GenericFlag: cli.GenericFlag{Name: setting.Name, Aliases: setting.Aliases, Value: &flagValue{setting, s.layer}},
			setting:     setting,
		})
	}
	return flags
}

// load completes the flags with the bare sources, the environment and the defaults.
func (s *settingFlags) load(sources []string) (*config.Config, error) {
	for _, text := range sources {
		s.layer["db-path"] = append(s.layer["db-path"], config.Value{Text: text, Origin: "source"})
	}
	return config.Load(s.layer, os.LookupEnv)
}

// settingFlag shows a setting in help.
type settingFlag struct {
	cli.GenericFlag
	setting config.Setting
}

func (f *settingFlag) String() string {
	usage := f.setting.Help
	if fallback := cmp.Or(f.setting.DefaultText, f.setting.Default); fallback != "" {
		usage += " Default: " + fallback + "."
	}
	return "--" + f.setting.Name + " " + f.setting.Placeholder + "\t" + usage
}

// flagValue records a flag's text, which package config then judges.
type flagValue struct {
	setting config.Setting
	layer   config.Layer
}

func (v *flagValue) Set(text string) error {
	name := v.setting.Name
	v.layer[name] = append(v.layer[name], config.Value{Text: text, Origin: "--" + name})
	return nil
}

func (v *flagValue) String() string   { return "" }
func (v *flagValue) Get() any         { return v }
func (v *flagValue) IsBoolFlag() bool { return v.setting.Kind == config.Switch }

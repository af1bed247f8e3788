package cli

import (
	"os"

	"github.com/urfave/cli/v3"

	"github.com/duckgate/duckgate/internal/config"
	"github.com/duckgate/duckgate/internal/server"
)

// settingFlags collects the settings given on the command line.
type settingFlags config.Layer

func (s settingFlags) flags() []cli.Flag {
	var flags []cli.Flag
	for _, setting := range config.Settings {
		flags = append(flags, &cli.GenericFlag{Name: setting.Name, Aliases: setting.Aliases, Usage: setting.Help, Value: &flagValue{setting, s}})
	}
	return flags
}

// load completes the flags with the bare sources, the environment and the defaults.
func (s settingFlags) load(sources []string) (*config.Config, error) {
	for _, text := range sources {
		s["db-path"] = append(s["db-path"], config.Value{Text: text, Origin: "source"})
	}
	c, err := config.Load(config.Layer(s), os.LookupEnv)
	if err != nil {
		return nil, err
	}
	return c, server.CheckPrivacy(c)
}

// flagValue records a flag's text, which package config then judges.
type flagValue struct {
	setting config.Setting
	layer   settingFlags
}

func (v *flagValue) Set(text string) error {
	name := v.setting.Name
	v.layer[name] = append(v.layer[name], config.Value{Text: text, Origin: "--" + name})
	return nil
}

func (v *flagValue) String() string   { return "" }
func (v *flagValue) Get() any         { return v }
func (v *flagValue) IsBoolFlag() bool { return v.setting.Kind == config.Switch }

package page

import (
	"topiclens/model"
	"topiclens/ui/table"
	"topiclens/ui/text"
)

// This file has the tables that a [Config] page saves.

// saveAction returns the key that saves the partitions if the cursor is on one, and else the settings.
func (p *Config) saveAction(current configRow) Action {
	var topic model.Topic
	if status := p.cluster.snapshot.Find(p.topic); status != nil {
		topic = status.Topic
	}
	saved := savedTable{what: "settings", snapshot: func() *table.Table { return settingsTable(&topic) }}
	if current.isPartition {
		saved = savedTable{what: "partitions", snapshot: func() *table.Table { return partitionsTable(&topic) }}
	}
	saved.suggestion = p.topic + "." + saved.what + ".csv"
	return saveTableAction(p.cluster.host, saved)
}

func settingsTable(topic *model.Topic) *table.Table {
	columns := []table.Column{{Name: "setting"}, {Name: "value"}, {Name: "override", Kind: model.KindBool}}
	result := table.Of(columns, text.OverridesFirst(topic.Configs.Value), func(setting model.Config) table.Row {
		return table.Row{table.Text(setting.Name), table.Text(setting.Value), model.Bool(setting.Override)}
	})
	if !topic.Configs.Known {
		result.Notes = []string{"the settings have not been read"}
	}
	return result
}

func partitionsTable(topic *model.Topic) *table.Table {
	columns := []table.Column{
		{Name: "partition", Kind: model.KindInt},
		{Name: "leader", Kind: model.KindInt},
		{Name: "replicas"},
		{Name: "out_of_sync"},
		{Name: "first", Kind: model.KindInt},
		{Name: "end", Kind: model.KindInt},
	}
	return table.Of(columns, topic.Partitions, func(partition model.Partition) table.Row {
		offsets, isListed := topic.Range(partition.ID)
		isKnown := isListed && offsets.Err == nil
		return table.Row{
			table.Int(partition.ID),
			table.IntIf(int64(partition.Leader), partition.Leader >= 0),
			table.Text(joinIDs(partition.Replicas)),
			table.TextOrNull(joinIDs(partition.OutOfSync())),
			table.IntIf(offsets.Start, isKnown),
			table.IntIf(offsets.End, isKnown),
		}
	})
}

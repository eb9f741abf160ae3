package cli

import "github.com/spf13/cobra"

func (a *app) ledgerCommand() *cobra.Command {
	return group("ledger", "Audit, convert and look after the record",
		a.checkCommand(), a.repairCommand(), a.acceptLossCommand(), a.withdrawCommand(), a.pruneCommand(), a.exportCommand(), a.importCommand())
}

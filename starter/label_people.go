package starter

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluiceml/sluice/internal/labelling"
	"github.com/sluiceml/sluice/internal/labelling/web"
	"github.com/sluiceml/sluice/internal/steps/label"
	"github.com/sluiceml/sluice/internal/usererr"
)

const labelPageAddress = "127.0.0.1:8330"

type invitations struct {
	Links []invitation `json:"links"`
}

type invitation struct {
	Name string         `json:"name"`
	Role labelling.Role `json:"role"`
	URL  string         `json:"url"`
	Path string         `json:"path"`
}

func (a *app) labelInviteCommand() *cobra.Command {
	var expert bool
	var base string
	command := &cobra.Command{
		Use:     "invite NAME PERSON...",
		Short:   "Print a personal link for each labeller or expert",
		Long:    "Print a personal link for each person. A link is shown only once; inviting somebody again replaces theirs.",
		Example: "  sluice label invite products desk1 desk2 desk3 desk4\n  sluice label invite products lead --expert",
		Args:    takes("NAME", "PERSON..."),
	}
	command.Flags().BoolVar(&expert, "expert", false, "invite experts, who settle disputed rows and see the dashboard")
	command.Flags().StringVar(&base, "url", "http://"+labelPageAddress, "`address` at which people reach sluice label serve")
	return onProject(a, command, func(ctx context.Context, project *labelling.Project, names []string) (invitations, error) {
		role := labelling.Labeller
		if expert {
			role = labelling.Expert
		}
		tokens, err := project.Invite(ctx, role, names...)
		var made invitations
		for i, token := range tokens {
			made.Links = append(made.Links, invitation{names[i], role, strings.TrimSuffix(base, "/") + web.Link(token), web.Link(token)})
		}
		return made, err
	}, func(w io.Writer, made invitations) {
		var rows [][]string
		for _, link := range made.Links {
			rows = append(rows, []string{link.Name, string(link.Role), link.URL})
		}
		printTable(w, []string{"Name", "Role", "Link"}, rows)
	})
}

func (a *app) labelRevokeCommand() *cobra.Command {
	var discard bool
	command := &cobra.Command{
		Use:     "revoke NAME PERSON...",
		Short:   "End people's links",
		Example: "  sluice label revoke products desk2 --discard",
		Args:    takes("NAME", "PERSON..."),
	}
	command.Flags().BoolVar(&discard, "discard", false, "also set their answers aside for good, and ask those rows again")
	return onProject(a, command, func(ctx context.Context, project *labelling.Project, names []string) (labelling.Status, error) {
		if err := project.Revoke(ctx, discard, names...); err != nil {
			return labelling.Status{}, err
		}
		return project.Status(ctx)
	}, func(w io.Writer, s labelling.Status) { fmt.Fprintln(w, "Revoked.", s.Doing) })
}

type labelPage struct {
	URL string `json:"url"`
}

func (a *app) labelServeCommand() *cobra.Command {
	var address string
	command := &cobra.Command{
		Use:   "serve NAME",
		Short: "Serve the labelling page until Ctrl-C",
		Long: `Serve a project's pages to the people who hold its links, and nothing else.
It speaks plain HTTP: beyond a trusted network, put a proxy with TLS in front.`,
		Example: "  sluice label serve products\n  sluice label serve products --listen :8330",
		Args:    takes("NAME"),
		RunE: func(command *cobra.Command, args []string) error {
			_, err := label.With(command.Context(), a.home, args[0], func(project *labelling.Project) (struct{}, error) {
				return struct{}{}, a.serveLabelPage(command.Context(), project, address)
			})
			return err
		},
	}
	command.Flags().StringVar(&address, "listen", labelPageAddress, "`address` to listen on")
	return command
}

func (a *app) serveLabelPage(ctx context.Context, project *labelling.Project, address string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return usererr.New("cannot serve the page: %v", err).Then("choose another address with --listen")
	}
	pages := web.NewServer(project, slog.New(slog.NewTextHandler(a.stderr, nil)))
	server := &http.Server{
		Handler: pages, ReadTimeout: 30 * time.Second, WriteTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
	}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			a.abort(err)
		}
	}()
	err = show(a, labelPage{"http://" + listener.Addr().String()}, func(w io.Writer, page labelPage) {
		fmt.Fprintf(w, "Serving %s at %s\nPeople need their own links: sluice label invite %[1]s PERSON... --url %[2]s\n"+
			"Press Ctrl-C to stop.\n",
			project.Name, page.URL)
	})
	if err == nil {
		err = untilStopped(ctx)
	}
	return errors.Join(err, server.Close(), pages.Close()) // The page sends again whatever was not acknowledged.
}

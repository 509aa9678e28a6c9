import click


@click.command()
@click.argument("username")
@click.password_option("--password", "new", prompt="New password", help="Asked for when left out.")
def password(username: str, new: str) -> None:
    """Set the password of somebody who is locked out."""
    from surveil_site import running

    running.prepare()
    from analytics.models.accounts import User
    from analytics.web.forms.people import PersonForm
    from analytics.web.forms.validation import filled

    person = User.objects.people().filter(username=username).first()
    if person is None:
        raise click.ClickException(f"Nobody has the username {username!r}.")
    if not new:
        raise click.ClickException("A password cannot be empty.")
    filled(PersonForm, {"password": new}, instance=person).save()
    click.echo(f"The password of {username} was changed.")

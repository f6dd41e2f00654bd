package Devel::Sdttrace;

# This file loads no module, not even warnings or XSLoader: the program would then not load it, and loading-file would
# tell of another program than the one that runs without the companion.
## no critic (RequireUseWarnings)
use 5.026;

our $VERSION = '0.1.0';

# sdttrace --companion asks for this, so that the Perls that the program starts load the module too.
if ( my $option = delete $ENV{SDTTRACE_PERL5OPT} ) {
    $ENV{PERL5OPT} = join q{ }, $option, $ENV{PERL5OPT} // ();    ## no critic (RequireLocalizedPunctuationVars)
}

my ($library) = grep { -f } map { "$_/auto/Devel/Sdttrace/Sdttrace.so" } grep { !ref } __FILE__ =~ m{(.*)/Devel/}sx, @INC;

# PERL5OPT reaches every Perl that a program starts, and one of another version must still run.
if ( !defined $library ) {
    warn "Devel::Sdttrace is not built for this Perl ($^X), so it has no probes; build it with make install PERL=$^X\n";
    return 1;
}

DynaLoader::boot_DynaLoader('DynaLoader') if !defined &DynaLoader::dl_error;
my $handle = DynaLoader::dl_load_file( $library, 0 );
my $boot   = $handle && DynaLoader::dl_find_symbol( $handle, 'boot_Devel__Sdttrace' );
die 'Devel::Sdttrace: ', DynaLoader::dl_error(), "\n" if !$boot;
DynaLoader::dl_install_xsub( 'Devel::Sdttrace::bootstrap', $boot, $library )->( __PACKAGE__, $VERSION );

1;

__END__

=head1 NAME

Devel::Sdttrace - static probes for a Perl that was built without them

=head1 SYNOPSIS

    perl -MDevel::Sdttrace app.pl

    use Devel::Sdttrace;
    my $checkout = Devel::Sdttrace::declare('shop:::checkout(string user, int64_t cents)');
    $checkout->fire( 'ada', 1250 );

=head1 DESCRIPTION

A program that loads this module has the probes C<sub-entry>, C<sub-return>, C<loading-file>,
C<loaded-file> and C<phase-change> of the provider C<perl>, with the arguments that L<perldtrace> describes. Load it
first, to miss nothing. They are ordinary USDT probes, for sdttrace, bpftrace or SystemTap.

=head1 FUNCTIONS

=over

=item Devel::Sdttrace::declare(TEXT)

Declares each C<PROVIDER:::NAME(TYPE NAME, ...)> of the text, in which C<;> separates them, and returns an object for
each. The types are C<string>, C<double>, C<int>, C<int8_t> to C<int64_t>, and C<uint8_t> to C<uint64_t>. It dies on a
malformed text.

=item $probe->fire(VALUES)

Fires the probe, and returns whether it is being traced. An undefined string is passed as NULL. It dies if the values do
not fit the declaration, with or without a tracer.

=item $probe->enabled

Returns whether the probe is being traced. Use it to guard values that are costly to make.

=back

=cut

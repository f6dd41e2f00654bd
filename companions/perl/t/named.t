#!perl
# Named probes with no tracer: what is accepted, and what dies.
use 5.026;
use warnings;
use Config qw(%Config);
use POSIX ();
use Test::More;
use Devel::Sdttrace;

sub error_of {
    my ($code) = @_;
    return eval { $code->(); 1 } ? 'no error' : $@;
}

my ( $checkout, $sizes ) = Devel::Sdttrace::declare(
    'shop:::checkout(string user, int64_t cents); shop:::sizes(int8_t small, uint64_t large, double real)');
ok !$checkout->enabled,          'a probe starts disabled';
ok !$checkout->fire( undef, 5 ), 'fire says that nobody traces';
is ${ Devel::Sdttrace::declare('shop:::checkout(string user, int64_t cents)') }, ${$checkout}, 'declaring again';

for my $values ( [ -128, 0, 0 ], [ 127, ~0, '1e3' ], [ '-7', '18446744073709551615', -0.5 ], [ 2.0, 1e19, 1 ] ) {
    is error_of( sub { $sizes->fire( @{$values} ) } ), 'no error', "accepts @{$values}";
}
for my $small ( 128, -129, 1.5, 'abc', q{}, undef, [], 9**9**9, 'nan' ) {
    like error_of( sub { $sizes->fire( $small, 0, 0 ) } ), qr/\Qsmall is not a value of type int8_t\E/x,
      'refuses ' . ( ref $small || $small // 'undef' );
}
like error_of( sub { $sizes->fire( 0, -1,    0 ) } ),   qr/\Qlarge is not\E/x, 'refuses a negative unsigned';
like error_of( sub { $sizes->fire( 0, 2**64, 0 ) } ),   qr/\Qlarge is not\E/x, 'refuses 2**64';
like error_of( sub { $sizes->fire( 0, 0,     'x' ) } ), qr/\Qreal is not\E/x,  'refuses text for a double';
like error_of( sub { $checkout->fire('ada') } ), qr/\Qtakes 2 arguments, not 1\E/x, 'counts the arguments';

for my $forged ( undef, 'Devel::Sdttrace::Probe', bless( {}, ref $sizes ), bless \( my $id = -1 ), ref $sizes ) {
    like error_of( sub { Devel::Sdttrace::Probe::fire($forged) } ), qr/\QNot a probe\E/x, 'refuses a forged probe';
}
like error_of( sub { Devel::Sdttrace::declare('shop:::checkout(int cents)') } ), qr/\Qalready declared\E/x, 'a conflict';
like error_of( sub { Devel::Sdttrace::declare('shop:checkout()') } ), qr/\Qexpected ':::'\E/x, 'a malformed text';

package Meddler {    ## no critic (RequireFilenameMatchesPackage)
    use overload q{""} => sub { $_[0]->(); 7 };
}
my @values = ( 'a' x 100_000, undef );
$values[1] = bless sub { @values = () }, 'Meddler';
is error_of( sub { $checkout->fire(@values) } ), 'no error', 'an argument that frees the others';

if ( $Config{useithreads} ) {
    require threads;
    my @threads = map {
        threads->create( sub { $checkout->fire( 'ada', 1 ); ${ Devel::Sdttrace::declare('shop:::threaded()') } } )
    } 1 .. 4;
    is_deeply [ map { $_->join } @threads ], [ (2) x 4 ], 'threads share the probes';
}

# As a daemon does.
for my $path ( grep { ( readlink // q{} ) =~ /memfd:shop/x } glob '/proc/self/fd/*' ) {
    POSIX::close( $path =~ s{.*/}{}rx );
}
Devel::Sdttrace::declare('later:::probe()');
open my $maps, '<', '/proc/self/maps' or die "maps: $!\n";
my @lines = <$maps>;
close $maps or die "maps: $!\n";
is scalar( grep { /r-xp.*memfd:later/x } @lines ), 1, 'a descriptor that is used again gets a new library';

done_testing;
